#include "simt/cuda/compiler/compiler.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/base/text.h"
#include "simt/compile/resource_limits.h"
#include "simt/cuda/compiler/assembler_options.h"
#include "simt/cuda/compiler/dependencies.h"
#include "simt/cuda/compiler/device_launches.h"
#include "simt/cuda/compiler/device_symbols.h"
#include "simt/cuda/compiler/diagnostics_brief.h"
#include "simt/cuda/compiler/front_end.h"
#include "simt/cuda/compiler/nvcc_dialect.h"
#include "simt/cuda/compiler/nvcc_ir.h"
#include "simt/cuda/compiler/prelude.h"
#include "simt/cuda/compiler/ptx_linking.h"
#include "simt/cuda/compiler/unsupported.h"
#include "simt/cuda/toolkit.h"
#include "simt/instruments/options.h"
#include "simt/ptx/debug_build.h"

namespace warpglass::simt::cuda {
namespace {

namespace fs = std::filesystem;

void require_source(const std::string& source) {
  if (fs::is_directory(source)) fail(ErrorKind::Input, "{} is a folder, not a source file", source);
  read_file(source);
}

}  // namespace

Language language_of(const fs::path& file) {
  const std::string extension = file.extension() == ".C" ? ".cpp" : to_lower(file.extension().string());
  if (extension == ".cu") return Language::Cuda;
  if (extension == ".cpp" || extension == ".cc" || extension == ".cxx") return Language::Cpp;
  return extension == ".c" ? Language::C : Language::None;
}

std::string as_file_named(std::string_view text, std::string_view name) {
  std::string quoted_name;
  for (const char letter : name) quoted_name += fmt::format("\\{:03o}", static_cast<unsigned char>(letter));
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  return fmt::format("#line 1 \"{}\"\n{}", quoted_name, text);
}

Compiler::Compiler(CompileOptions options) : options_(std::move(options)) {
  if (options_.compute_capability.empty()) options_.set_device(options_from_environment().device);
}

std::string Compiler::ptx_of_ir(std::string_view ir, std::string_view name) const {
  const std::string as_nvcc =
      with_const_variables_in_global_memory(with_warp_size_as_operand(with_wide_copies(with_device_launches(ir))));
  const DevicePtx built = compile_ir(as_nvcc, device_command(), optimisation(), name);
  const std::string capped = with_register_cap(built.ptx, options_.max_registers);
  return ptx::with_debug_build(options_.optimises_ptx ? capped : without_optimisation(capped), built.debug_build);
}

Product Compiler::with_search(Product product, Language language, std::string_view text) const {
  product.absent = HeaderSearch(clang_command(language)).absent_headers(product.inputs, text);
  return product;
}

Words Compiler::without_system_headers(Words files) const {
  const HeaderSearch search(clang_command(Language::Cuda));
  std::erase_if(files, [&](const std::string& file) { return search.is_system_header(file); });
  return files;
}

Product Compiler::run_tool(const Words& command, const std::string& source, Language language) {
  return cached(stamped(command + Words{source}), [&] {
    const std::string output = folder_.new_file(".o");
    const std::string rule = folder_.new_file(".d");
    const Words whole = command + Words{source, "-o", output, "-MD", "-MF", rule};
    FrontEnd front_end(source, source);
    const std::string warnings = command.front() == clang_program() ? front_end.run(whole) : front_end.run_once(whole);
    return with_search({.file = output, .inputs = read_dependencies(read_file(rule)), .warnings = warnings}, language);
  });
}

std::string Compiler::assembled(const std::string& object, std::string_view ptx, const std::string& source) {
  ptx::Module module = ptx::parse(ptx::without_debug_build(ptx), "program.ptx");
  module.name = source;
  lower::check_resource_limits(module);
  if (!options_.relocatable) require_whole_program(module);
  if (!options_.relocatable && !has_no_flags_) refuse_device_launches(module);
  const std::string symbols = options_.relocatable ? device_symbols(module) : "";
  if (symbols.empty()) return object;
  const std::string assembly = folder_.new_file(".s");
  write_file(assembly, symbols);
  std::string output = folder_.new_file(".o");
  const Process::Result result =
      Process({clang_program(), "-r", "-nostdlib", "-Wa,--noexecstack", object, assembly, "-o", output}).finish();
  if (!result.succeeded) fail_to_build(source + " did not compile", result.output);
  return output;
}

Product Compiler::clang_cuda(const std::string& source, bool with_host) {
  const std::string ir = folder_.new_file(".ll");
  const std::string made = folder_.new_file(with_host ? ".o" : ".ptx");
  const std::string device_rule = folder_.new_file(".d");
  const std::string host_rule = folder_.new_file(".d");
  const Words device = device_command();
  const Words host_half = host_command(Language::Cuda) + (options_.relocatable ? Words{"-DWG_RELOCATABLE"} : Words{});
  const Words device_prelude = precompiled_prelude_flags(device, folder_);
  const Words host_prelude = with_host ? precompiled_prelude_flags(host_half, folder_) : Words{};
  FrontEnd front_end(source, source);
  std::string ptx;
  Process::Result result;
  while (!result.succeeded) {
    // Both halves run at once: the host's reads the PTX only when it has all but finished, and waits for it on a pipe.
    const std::string host_log = front_end.new_log_file();
    std::optional<Process> host;
    if (with_host) {
      host.emplace(host_half + front_end.flags(host_log, host_prelude) +
                   Words{"-Xclang", "-fcuda-include-gpubinary", "-Xclang", "/dev/stdin", "-c", source, "-o", made,
                         "-MD", "-MF", host_rule});
    }
    std::string log = front_end.new_log_file();
    result = Process(device + front_end.flags(log, device_prelude) + Words{source, "-o", ir, "-MD", "-MF", device_rule})
                 .finish();
    if (result.succeeded) ptx = ptx_of_ir(read_file(ir), source);
    if (result.succeeded && with_host) {
      result = host->finish(std::string(options_.relocatable ? kRelocatableMark : "") + ptx + '\0');
      log = host_log;
    }
    if (!result.succeeded) front_end.respell_or_fail(result.output, log);
  }
  if (!with_host) write_file(made, ptx);
  Product product{.file = with_host ? assembled(made, ptx, source) : made,
                  .inputs = read_dependencies(read_file(device_rule)),
                  .warnings = front_end.warnings() + brief_diagnostics(result.output)};
  for (const std::string& input : with_host ? read_dependencies(read_file(host_rule)) : Words{}) {
    if (std::ranges::count(product.inputs, input) == 0) product.inputs.push_back(input);
  }
  return with_search(product, Language::Cuda);
}

Product Compiler::ptx(const std::string& source) {
  require_source(source);
  if (options_.compiler == DeviceCompiler::Nvcc) {
    Product product = run_tool(nvcc_command() + Words{"-ptx"}, source, Language::Cuda);
    const std::string capped = with_register_cap(read_file(product.file), options_.max_registers);
    write_file(product.file = folder_.new_file(".ptx"), capped);
    return product;
  }
  return cached(stamped(device_command() + Words{source}), [&] { return clang_cuda(source, false); });
}

Product Compiler::ptx_of_text(std::string_view text, std::string_view name) {
  const Product ir = ir_of_text(text, name);
  return cached(stamped(device_command() + Words{read_file(ir.file)}), [&] {
    const std::string ptx = folder_.new_file(".ptx");
    write_file(ptx, ptx_of_ir(read_file(ir.file), name));
    return Product{.file = ptx, .inputs = ir.inputs, .warnings = ir.warnings, .absent = ir.absent};
  });
}

Product Compiler::ir_of_text(std::string_view text, std::string_view name) {
  const std::string source = as_file_named(respell_for_clang(std::string(text)), name);
  return cached(stamped(device_command() + Words{source}), [&] {
    const std::string ir = folder_.new_file(".ll");
    const std::string rule = folder_.new_file(".d");
    FrontEnd front_end("-", std::string(name));
    front_end.set_standard_input(source);
    const std::string warnings = front_end.run(device_command() + Words{"-", "-o", ir, "-MD", "-MF", rule},
                                               precompiled_prelude_flags(device_command(), folder_));
    return with_search({.file = ir, .inputs = read_dependencies(read_file(rule)), .warnings = warnings}, Language::Cuda,
                       source);
  });
}

Product Compiler::object(const std::string& source, Language language) {
  require_source(source);
  if (language != Language::Cuda) {
    const Words command = options_.host_compiler.empty() ? host_command(language) : chosen_host_command(language);
    return run_tool(command + Words{"-c"}, source, language);
  }
  if (options_.compiler == DeviceCompiler::Nvcc) return nvcc_object(source);
  const char* const linking = options_.relocatable ? "-rdc" : has_no_flags_ ? "-lcudadevrt" : "";
  const Words recipe = stamped(device_command() + host_command(language) + Words{source, linking});
  return cached(recipe, [&] { return clang_cuda(source, true); });
}

Product Compiler::nvcc_object(const std::string& source) try {
  Product product = run_tool(nvcc_command() + Words{"-c"}, source, Language::Cuda);
  if (options_.relocatable) product.file = registering_itself(product.file, folder_.new_file(".o"));
  return product;
} catch (const Error& error) {
  const bool needs_rdc = std::string_view(error.what()).find("separate compilation") != std::string_view::npos;
  if (!needs_rdc || !has_no_flags_ || std::exchange(options_.relocatable, true)) throw;
  return nvcc_object(source);
}

Product Compiler::object_of_program(const std::string& source) {
  has_no_flags_ = true;
  Product product = object(source, language_of(source));
  if (std::ranges::none_of(product.inputs, [](const std::string& input) { return input.ends_with("/omp.h"); }))
    return product;
  options_.host.emplace_back("-fopenmp");
  return object(source, language_of(source));
}

// Starting clang and GNU ld takes a third of the time that a small program needs to build. So gold is run directly, as
// clang would run it. Where it is missing or has anything to say, the usual linker takes over.
bool Compiler::link_quickly(const Words& objects, const std::string& output) const {
  const Words job = job_of(link_command({"/dev/null"}) + Words{"-fuse-ld=gold", "-o", "a.out"});
  if (job.empty() || !job.front().ends_with("gold") || !fs::exists(job.front())) return false;
  Words command;
  for (const std::string& word : job)
    command = command + (word == "/dev/null" ? objects : Words{word == "a.out" ? output : word});
  const Process::Result result = Process(command).finish();
  return result.succeeded && result.output.empty();
}

Product Compiler::link(const Words& objects) {
  const Words command = link_command(objects);
  const auto make = [&] {
    const std::string output = folder_.new_file(".out");
    if (options_.linker.empty() && options_.host_compiler.empty() && link_quickly(objects, output)) {
      return Product{.file = output, .inputs = objects};
    }
    const Process::Result result = Process(command + Words{"-o", output}).finish();
    if (!result.succeeded && Process(command + Words{"-Wl,--defsym=main=0", "-o", output}).finish().succeeded) {
      fail(ErrorKind::Compile,
           "the program has no main function\nAdd one, or name a kernel with its --grid and --block: "
           "'warpglass launch' runs that alone, and 'warpglass debug' steps through it.");
    }
    if (!result.succeeded) {
      refuse_unsupported_libraries(objects, options_.linker);
      fail_to_build("the program did not link", result.output);
    }
    return Product{.file = output, .inputs = objects, .warnings = result.output};
  };
  // Nothing tells which files the linker's own flags made it read.
  return options_.linker.empty() ? cached(stamped(command), make) : make();
}

std::string Compiler::preprocess(const std::string& source, Language language) {
  require_source(source);
  return read_file(run_tool(host_command(language) + Words{"-E"}, source, language).file);
}

}  // namespace warpglass::simt::cuda
