// The command lines that Compiler gives to clang, nvcc and the linker.

#include <algorithm>
#include <charconv>

#include "simt/arch/spec.h"
#include "simt/base/error.h"
#include "simt/cuda/compiler/compiler.h"
#include "simt/cuda/compiler/unsupported.h"
#include "simt/cuda/toolkit.h"
#include "simt/instruments/debug_session.h"

namespace warpglass::simt::cuda {
namespace {

constexpr unsigned kOldestForNvcc = 75;

/// Those of our libraries that stand in for NVIDIA's. A program keeps the ones it uses.
Words toolkit_link_flags() {
  const std::string folder = toolkit_libraries();
  // Binding at start-up keeps the loader's work out of the program's own timings.
  Words flags{"-Xlinker", "-rpath", "-Xlinker", folder, "-Wl,-z,now,--allow-shlib-undefined,--as-needed"};
  for (const std::string name : {"cublas", "cufft", "curand", "nvrtc", "cuda"}) {
    if (std::filesystem::exists(fmt::format("{}/lib{}.so", folder, name))) flags.push_back("-l" + name);
  }
  return flags + Words{"-Wl,--no-as-needed", "-lcudart"};
}

/// "7.5" gives 75.
unsigned architecture_of(const std::string& capability) {
  unsigned major = 0;
  const char* const end = capability.data() + capability.size();
  const char* const dot = std::from_chars(capability.data(), end, major).ptr;
  if (major == 0 || end - dot != 2 || *dot != '.' || dot[1] < '0' || dot[1] > '9')
    fail(ErrorKind::Input, "a compute capability has the form 8.0, not '{}'", capability);
  return major * 10 + (dot[1] - '0');
}

}  // namespace

void CompileOptions::add_include_folder(std::string_view flag, const std::string& folder) {
  std::error_code unreadable;
  if (!std::filesystem::exists(folder + "/crt/host_config.h", unreadable))
    preprocessor = preprocessor + Words{std::string(flag), folder};
}

void CompileOptions::set_device(const DeviceOptions& device) {
  compute_capability = load_device(device.device, device.set).compute_capability;
}

unsigned Compiler::architecture() const {
  const unsigned devices = architecture_of(options_.compute_capability);
  if (options_.architectures.empty()) return devices;
  // As a driver chooses among the builds in a fat binary: the newest that the device can run.
  std::vector<unsigned> asked = options_.architectures;
  std::ranges::sort(asked);
  const auto too_new = std::ranges::upper_bound(asked, devices);
  return too_new == asked.begin() ? asked.front() : too_new[-1];
}

Words Compiler::arithmetic_flags() const {
  Words flags;
  if (options_.fast_math) flags.emplace_back("-D__USE_FAST_MATH__");
  if (!options_.fuses_multiply_add) flags.emplace_back("-ffp-contract=off");
  if (options_.flushes_denormals.value_or(options_.fast_math))
    flags = flags + Words{"-fgpu-flush-denormals-to-zero", "-D__WG_FLUSH_TO_ZERO"};
  // 0 is div.approx, and 1 is div.full.
  if (!options_.precise_division.value_or(!options_.fast_math))
    flags = flags + Words{"-mllvm", options_.fast_math ? "-nvptx-prec-divf32=0" : "-nvptx-prec-divf32=1"};
  if (!options_.precise_square_root.value_or(!options_.fast_math)) flags.emplace_back("-D__WG_APPROXIMATE_SQRT");
  return flags;
}

Words Compiler::clang_command(Language language) const {
  const Words common = Words{clang_program(),      "-isystem",
                             toolkit_headers(),    "-fdebug-compilation-dir=.",
                             "-Qunused-arguments", "-Wno-unknown-warning-option",
                             "-Wuninitialized",    "-D__NVCC__"} +
                       options_.preprocessor + Words{"-isystem", unsupported_headers()};
  // What nvcc, gcc and g++ let through.
  if (language == Language::C) {
    return common + Words{"-x",
                          "c",
                          "-Wno-error=implicit-function-declaration",
                          "-Wno-error=implicit-int",
                          "-Wno-error=int-conversion",
                          "-Wno-error=incompatible-pointer-types",
                          "-Wno-error=incompatible-function-pointer-types",
                          "-Wno-error=return-type",
                          "-Wno-error=return-mismatch"};
  }
  const Words lenient = common + Words{"-std=" + options_.standard,
                                       "-Wno-c++11-narrowing",
                                       "-Wno-register",
                                       "-Wno-reserved-user-defined-literal",
                                       "-Wno-error=non-pod-varargs",
                                       "-Wno-dynamic-exception-spec",
                                       "-Wno-writable-strings",
                                       "-Wno-invalid-constexpr",
                                       "-Wno-vla-cxx-extension",
                                       "-Wno-switch",
                                       "-Wno-pass-failed"};
  if (language == Language::Cpp) return lenient + Words{"-x", "c++", "-fno-strict-return"};
  return lenient + Words{WARPGLASS_CUDA_FLAGS,
                         "-Wno-error=increment-bool",
                         "-Wno-error=address-of-temporary",
                         fmt::format("-D__CUDA_ARCH_LIST__={}0", architecture()),
                         "-include",
                         "wg/prelude.h"};
}

Optimisation Compiler::optimisation() const {
  if (under_debugger()) return Optimisation::ForDebugger;
  if (!options_.debug_device) return Optimisation::Full;
  return std::ranges::count(options_.host, "-g") != 0 ? Optimisation::ForDebugger : Optimisation::None;
}

Words Compiler::device_command() const {
  Words command = clang_command(Language::Cuda) +
                  Words{"--cuda-device-only", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"};
  // The instructions are always those of sm_80, which every simulated device runs.
  command = command + Words{"-U__CUDA_ARCH__", fmt::format("-D__CUDA_ARCH__={}0", architecture())} + arithmetic_flags();
  // Only so that the cache tells the products apart.
  if (options_.max_registers != 0) command.push_back(fmt::format("-DWG_MAX_REGISTERS={}", options_.max_registers));
  if (!options_.optimises_ptx) command.emplace_back("-DWG_UNOPTIMISED_PTX");
  if (optimisation() == Optimisation::ForDebugger)
    return command + Words{"-O0", "-g", "-Xclang", "-disable-O0-optnone"};
  // Without -O0 the driver would leave out the variables, whose names the checkers need.
  command = command + Words{"-O3", "-gline-directives-only", "-Xclang", "-debug-info-kind=standalone"};
  // The ends of lifetimes would add branches that the source does not have.
  return options_.debug_device ? command + Words{"-Xclang", "-disable-lifetime-markers"} : command;
}

Words Compiler::host_command(Language language) const {
  // The runtime names the line of a failed call by looking up the address that it returns to.
  const Words traceable{"-gline-tables-only", "-gdwarf-4", "-fno-optimize-sibling-calls"};
  const Words half = language == Language::Cuda ? Words{"--cuda-host-only"} : Words{};
  // Nvcc does not optimise host code unless told to, so programs get away with signed overflow there.
  return clang_command(language) + half + traceable + Words{"-fPIC", "-fwrapv"} + Words{WARPGLASS_CUDA_HOST_FLAGS} +
         options_.host;
}

Words Compiler::nvcc_command() const {
  Words command{nvidia_nvcc_program(),
                "-x",
                "cu",
                fmt::format("-arch=compute_{}", std::max(architecture(), kOldestForNvcc)),
                "--no-compress",
                "--extended-lambda",
                "--expt-relaxed-constexpr",
                "-std=" + options_.standard,
                options_.debug_device ? "-G" : "-lineinfo"};
  if (options_.fast_math) command.emplace_back("--use_fast_math");
  if (!options_.fuses_multiply_add) command.emplace_back("-fmad=false");
  if (options_.relocatable) command.emplace_back("-rdc=true");
  for (const auto& [flag, choice] : {std::pair{"-ftz", options_.flushes_denormals},
                                     {"-prec-div", options_.precise_division},
                                     {"-prec-sqrt", options_.precise_square_root}}) {
    if (choice) command.push_back(fmt::format("{}={}", flag, *choice));
  }
  if (options_.max_registers != 0) command.push_back(fmt::format("-maxrregcount={}", options_.max_registers));
  if (!options_.host_compiler.empty()) command.push_back("-ccbin=" + options_.host_compiler);
  for (const std::string& flag : Words{"-g1", "-fPIC", "-fno-optimize-sibling-calls"} + options_.host) {
    command.push_back("-Xcompiler=" + flag);
  }
  return command + options_.preprocessor;
}

Words Compiler::chosen_host_command(Language language) const {
  const Words dialect = language == Language::C ? Words{"-x", "c"} : Words{"-x", "c++", "-std=" + options_.standard};
  const Words ours{options_.host_compiler,       "-isystem", toolkit_headers(), "-D__NVCC__", "-g1", "-fPIC",
                   "-fno-optimize-sibling-calls"};
  return ours + options_.preprocessor + Words{"-isystem", unsupported_headers()} + dialect + options_.host;
}

Words Compiler::link_command(const Words& objects) const {
  // Only clang knows where the OpenMP library is that its objects need.
  const bool is_by_clang = options_.host_compiler.empty() || std::ranges::count(options_.host, "-fopenmp") != 0;
  const Words linker =
      is_by_clang ? Words{clang_program(), "--driver-mode=g++", "-Qunused-arguments"} : Words{options_.host_compiler};
  return linker + Words{"-L", toolkit_libraries()} + objects + options_.linker + options_.host + toolkit_link_flags() +
         (is_by_clang ? Words{} : Words{"-lstdc++", "-lm"});
}

}  // namespace warpglass::simt::cuda
