#include "simt/cuda/compiler.h"

#include <algorithm>
#include <optional>

#include "simt/core/debug_session.h"
#include "simt/core/error.h"
#include "simt/core/files.h"
#include "simt/core/text.h"
#include "simt/cuda/diagnostics.h"
#include "simt/cuda/nvcc_dialect.h"
#include "simt/cuda/ptx_linking.h"
#include "simt/cuda/register_cap.h"
#include "simt/cuda/toolkit.h"
#include "simt/ptx/debug_build.h"

namespace warpglass::simt::cuda {
namespace {

namespace fs = std::filesystem;

/// Makes a recipe differ once its tool has been replaced.
Words stamped(const Words& command) {
  std::error_code missing;
  return command + Words{std::to_string(fs::last_write_time(command.front(), missing).time_since_epoch().count())};
}

void require_source(const std::string& source) {
  if (fs::is_directory(source)) fail(ErrorKind::Input, "{} is a folder, not a source file", source);
  read_file(source);
}

/// Those of our libraries that stand in for NVIDIA's. A program keeps the ones it uses.
Words toolkit_link_flags() {
  const std::string folder = toolkit_libraries();
  // Binding at start-up keeps the loader's work out of the program's own timings.
  Words flags{"-Xlinker", "-rpath", "-Xlinker", folder, "-Wl,-z,now,--allow-shlib-undefined,--as-needed"};
  for (const std::string name : {"cublas", "curand", "cuda"}) {
    if (fs::exists(fmt::format("{}/lib{}.so", folder, name))) flags.push_back("-l" + name);
  }
  return flags + Words{"-Wl,--no-as-needed", "-lcudart"};
}

}  // namespace

Language language_of(const fs::path& file) {
  const std::string extension = file.extension() == ".C" ? ".cpp" : to_lower(file.extension().string());
  if (extension == ".cu") return Language::Cuda;
  if (extension == ".cpp" || extension == ".cc" || extension == ".cxx") return Language::Cpp;
  return extension == ".c" ? Language::C : Language::None;
}

Words Compiler::clang_command(Language language) const {
  const Words common = Words{clang_program(),      "-isystem",
                             toolkit_headers(),    "-fdebug-compilation-dir=.",
                             "-Qunused-arguments", "-Wno-unknown-warning-option",
                             "-Wuninitialized",    "-D__NVCC__"} +
                       options_.preprocessor;
  if (language == Language::C) return common + Words{"-x", "c", "-Wno-error=implicit-function-declaration"};
  // What nvcc and g++ let through.
  const Words lenient = common + Words{"-std=" + options_.standard,
                                       "-Wno-c++11-narrowing",
                                       "-Wno-register",
                                       "-Wno-reserved-user-defined-literal",
                                       "-Wno-error=non-pod-varargs",
                                       "-Wno-dynamic-exception-spec",
                                       "-Wno-writable-strings",
                                       "-Wno-invalid-constexpr",
                                       "-Wno-vla-cxx-extension",
                                       "-Wno-pass-failed"};
  if (language == Language::Cpp) return lenient + Words{"-x", "c++", "-fno-strict-return"};
  return lenient + Words{WARPGLASS_CUDA_FLAGS, "-include", "wg/prelude.h"};
}

Optimisation Compiler::optimisation() const {
  if (under_debugger()) return Optimisation::ForDebugger;
  if (!options_.debug_device) return Optimisation::Full;
  return std::ranges::count(options_.host, "-g") != 0 ? Optimisation::ForDebugger : Optimisation::None;
}

Words Compiler::device_command() const {
  Words command = clang_command(Language::Cuda) +
                  Words{"--cuda-device-only", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"};
  if (options_.fast_math) command.emplace_back("-D__USE_FAST_MATH__");
  // Only so that the cache tells the products apart.
  if (options_.max_registers != 0) command.push_back(fmt::format("-D__WG_MAX_REGISTERS={}", options_.max_registers));
  if (optimisation() == Optimisation::ForDebugger)
    return command + Words{"-O0", "-g", "-Xclang", "-disable-O0-optnone"};
  // Without -O0 the driver would leave out the variables, whose names the checkers need.
  command = command + Words{"-O3", "-gline-directives-only", "-Xclang", "-debug-info-kind=standalone"};
  // The ends of lifetimes would add branches that the source does not have.
  return options_.debug_device ? command + Words{"-Xclang", "-disable-lifetime-markers"} : command;
}

std::string Compiler::ptx_of_ir(std::string_view ir, std::string_view name) const {
  const DevicePtx built = compile_ir(ir, device_command(), optimisation(), name);
  return ptx::with_debug_build(with_register_cap(built.ptx, options_.max_registers), built.debug_build);
}

Words Compiler::host_command(Language language) const {
  // The runtime names the line of a failed call by looking up the address that it returns to.
  const Words traceable{"-gline-tables-only", "-gdwarf-4", "-fno-optimize-sibling-calls"};
  const Words half = language == Language::Cuda ? Words{"--cuda-host-only"} : Words{};
  // Nvcc does not optimise host code unless told to, so programs get away with signed overflow there.
  return clang_command(language) + half + traceable + Words{"-fPIC", "-fwrapv"} + options_.host;
}

Words Compiler::nvcc_command() const {
  Words command{nvidia_nvcc_program(),
                "-x",
                "cu",
                "-arch=compute_80",
                "--no-compress",
                "--extended-lambda",
                "--expt-relaxed-constexpr",
                "-std=" + options_.standard,
                options_.debug_device ? "-G" : "-lineinfo"};
  if (options_.fast_math) command.emplace_back("--use_fast_math");
  for (const std::string& flag : Words{"-g1", "-fPIC", "-fno-optimize-sibling-calls"} + options_.host) {
    command.push_back("-Xcompiler=" + flag);
  }
  return command + options_.preprocessor;
}

Product Compiler::run_tool(const Words& command, const std::string& source) {
  return cached(stamped(command + Words{source}), [&] {
    const std::string output = folder_.new_file(".o");
    const std::string rule = folder_.new_file(".d");
    const Process::Result result = Process(command + Words{source, "-o", output, "-MD", "-MF", rule}).finish();
    if (!result.succeeded) fail_to_build(source + " did not compile", result.output);
    return Product{.file = output, .inputs = read_dependencies(read_file(rule)), .warnings = result.output};
  });
}

Words Compiler::respell_failed_files(const std::string& errors, const Words& mended) {
  Words flags;
  // See vector_types.h. A union that holds a float4 can only be assigned without that operator.
  const std::string plain_vectors = "-D__WG_PLAIN_VECTORS";
  if (errors.find("trivial") != std::string::npos && std::ranges::count(mended, plain_vectors) == 0)
    flags.push_back(plain_vectors);
  for (const std::string& file : files_with_errors(errors)) {
    const auto is_mended = [&](const std::string& flag) { return flag.starts_with(file + ';'); };
    if (!fs::is_regular_file(file) || std::ranges::any_of(mended, is_mended)) continue;
    const std::string original = read_file(file);
    const std::string respelled = respell_for_clang(without_shared_constructors(original, file, errors));
    if (respelled == original) continue;
    const std::string copy = folder_.new_file(".cu");
    write_file(copy, respelled);
    flags = flags + Words{"-Xclang", "-remap-file", "-Xclang", fmt::format("{};{}", file, copy)};
  }
  return flags;
}

Product Compiler::clang_cuda(const std::string& source, bool with_host) {
  const std::string ptx = folder_.new_file(".ptx");
  const std::string object = folder_.new_file(".o");
  const std::string device_rule = folder_.new_file(".d");
  const std::string host_rule = folder_.new_file(".d");
  for (Words mended;;) {
    // Both halves run at once: the host's reads the PTX only when it has all but finished, and waits for it on a pipe.
    std::optional<Process> host;
    if (with_host) {
      host.emplace(host_command(Language::Cuda) + mended +
                   (options_.relocatable ? Words{"-DWG_RELOCATABLE"} : Words{}) +
                   Words{"-Xclang", "-fcuda-include-gpubinary", "-Xclang", "/dev/stdin", "-c", source, "-o", object,
                         "-MD", "-MF", host_rule});
    }
    Process::Result result =
        Process(device_command() + mended + Words{source, "-o", ptx, "-MD", "-MF", device_rule}).finish();
    if (result.succeeded) write_file(ptx, ptx_of_ir(read_file(ptx), source));
    if (result.succeeded && with_host) {
      result = host->finish(std::string(options_.relocatable ? kRelocatableMark : "") + read_file(ptx) + '\0');
    }
    if (result.succeeded) {
      Words inputs = read_dependencies(read_file(device_rule));
      for (const std::string& input : with_host ? read_dependencies(read_file(host_rule)) : Words{}) {
        if (std::ranges::count(inputs, input) == 0) inputs.push_back(input);
      }
      return {.file = with_host ? object : ptx, .inputs = inputs, .warnings = result.output};
    }
    const Words more = respell_failed_files(result.output, mended);
    if (more.empty()) fail_to_build(source + " did not compile", result.output);
    mended = mended + more;
  }
}

Product Compiler::ptx(const std::string& source) {
  require_source(source);
  if (options_.compiler == DeviceCompiler::Nvcc) return run_tool(nvcc_command() + Words{"-ptx"}, source);
  return cached(stamped(device_command() + Words{source}), [&] { return clang_cuda(source, false); });
}

Product Compiler::ptx_of_text(std::string_view text, std::string_view name) {
  const Product ir = ir_of_text(text, name);
  return cached(stamped(device_command() + Words{read_file(ir.file)}), [&] {
    const std::string ptx = folder_.new_file(".ptx");
    write_file(ptx, ptx_of_ir(read_file(ir.file), name));
    return Product{.file = ptx, .inputs = ir.inputs, .warnings = ir.warnings};
  });
}

Product Compiler::ir_of_text(std::string_view text, std::string_view name) {
  std::string quoted_name;
  for (const char letter : name) quoted_name += fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const std::string source = fmt::format("#line 1 \"{}\"\n{}", quoted_name, respell_for_clang(std::string(text)));
  return cached(stamped(device_command() + Words{source}), [&] {
    const std::string ir = folder_.new_file(".ll");
    const std::string rule = folder_.new_file(".d");
    const Process::Result result = Process(device_command() + Words{"-", "-o", ir, "-MD", "-MF", rule}).finish(source);
    if (!result.succeeded) fail_to_build(fmt::format("{} did not compile", name), result.output);
    return Product{.file = ir, .inputs = read_dependencies(read_file(rule)), .warnings = result.output};
  });
}

Product Compiler::object(const std::string& source, Language language) {
  require_source(source);
  if (language != Language::Cuda) return run_tool(host_command(language) + Words{"-c"}, source);
  if (options_.compiler == DeviceCompiler::Nvcc) return run_tool(nvcc_command() + Words{"-c"}, source);
  const Words recipe =
      stamped(device_command() + host_command(language) + Words{source, options_.relocatable ? "-rdc" : ""});
  return cached(recipe, [&] { return clang_cuda(source, true); });
}

Product Compiler::object_of_program(const std::string& source) {
  Product product = object(source, language_of(source));
  if (std::ranges::none_of(product.inputs, [](const std::string& input) { return input.ends_with("/omp.h"); }))
    return product;
  options_.host.emplace_back("-fopenmp");
  return object(source, language_of(source));
}

Product Compiler::link(const Words& objects) {
  const Words command = Words{clang_program(), "--driver-mode=g++", "-Qunused-arguments", "-L", toolkit_libraries()} +
                        objects + options_.linker + options_.host + toolkit_link_flags();
  const auto make = [&] {
    const std::string output = folder_.new_file(".out");
    const Process::Result result = Process(command + Words{"-o", output}).finish();
    if (!result.succeeded && Process(command + Words{"-Wl,--defsym=main=0", "-o", output}).finish().succeeded) {
      fail(ErrorKind::Compile,
           "the program has no main function\nAdd one, or name a kernel with its --grid and --block: "
           "'warpglass launch' runs that alone, and 'warpglass debug' steps through it.");
    }
    if (!result.succeeded) fail_to_build("the program did not link", result.output);
    return Product{.file = output, .inputs = objects, .warnings = result.output};
  };
  // Nothing tells which files the linker's own flags made it read.
  return options_.linker.empty() ? cached(stamped(command), make) : make();
}

std::string Compiler::preprocess(const std::string& source, Language language) {
  require_source(source);
  return read_file(run_tool(host_command(language) + Words{"-E"}, source).file);
}

}  // namespace warpglass::simt::cuda
