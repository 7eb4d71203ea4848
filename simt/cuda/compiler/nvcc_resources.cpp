#include "simt/cuda/compiler/nvcc_resources.h"

#include <algorithm>
#include <ranges>

#include "simt/base/error.h"
#include "simt/compile/passes/passes.h"
#include "simt/compile/resource_limits.h"
#include "simt/exec/barrier_unit.h"
#include "simt/gpu/gpu.h"
#include "simt/instruments/options.h"

namespace warpglass::simt::cuda {
namespace {

std::string info(std::string_view text) { return fmt::format("ptxas info    : {}\n", text); }

/// ", 400 bytes smem", or nothing for none.
std::string listed_bytes(std::uint64_t bytes, std::string_view what) {
  return bytes == 0 ? "" : fmt::format(", {} bytes {}", bytes, what);
}

std::uint64_t global_bytes_of(const ptx::Module& module) {
  std::uint64_t bytes = 0;
  for (const ptx::Variable& variable : module.variables) {
    if (variable.space == Space::Global && !variable.is_extern && variable.name.find("__wg_") == std::string::npos)
      bytes = round_up<std::uint64_t>(bytes, variable.alignment) + variable.bytes;
  }
  return bytes;
}

/// One more than the highest number. A number that is only known at run time may be any.
std::uint32_t barriers_of(const Program& program) {
  std::uint32_t barriers = 0;
  for (const Op& op : program.ops) {
    if (op.effect != isa::Effect::Barrier) continue;
    if (op.source(0) >= 0 || program.constants[-1 - op.source(0)].from_bank) return exec::BarrierUnit::kBarriers;
    barriers = std::max(barriers, program.constants[-1 - op.source(0)].value + 1);
  }
  return barriers;
}

/// As ptxas counts them: each instruction of the code once, however often it runs.
std::string spills_of(const Program& program) {
  std::uint32_t stored = 0;
  std::uint32_t loaded = 0;
  for (const Op& op : program.ops) {
    if (op.access.spill) (op.effect == isa::Effect::Store ? stored : loaded) += op.access.bytes;
  }
  return fmt::format("{} bytes spill stores, {} bytes spill loads", stored, loaded);
}

std::string warnings_about(const std::string& name, const Program& program, ResourceMessages wanted) {
  std::string text;
  if (wanted.local_memory && program.stack_bytes() != 0) {
    text += fmt::format("ptxas warning : Local memory used for function '{}', size of stack frame: {} bytes\n", name,
                        program.stack_bytes());
  }
  if (wanted.spills && program.spill_bytes != 0) {
    text += fmt::format("ptxas warning : Registers are spilled to local memory in function '{}', {}\n", name,
                        spills_of(program));
  }
  return text;
}

std::string usage_of(const std::string& name, const Program& program, unsigned architecture) {
  // From Volta to Ada, ptxas lists constant bank 0, where the parameters follow so many bytes of the driver's.
  constexpr std::uint32_t kDriverBytes = 352;
  const bool lists_bank = architecture >= 70 && architecture < 90;
  return info(fmt::format("Compiling entry function '{}' for 'sm_{}'", name, architecture)) +
         info("Function properties for " + name) +
         fmt::format("    {} bytes stack frame, {}\n", program.stack_bytes(), spills_of(program)) +
         info(fmt::format("Used {} registers, used {} barriers{}{}{}", program.registers_per_thread,
                          barriers_of(program), listed_bytes(program.stack_bytes(), "cumulative stack size"),
                          listed_bytes(program.static_shared_bytes, "smem"),
                          listed_bytes(lists_bank ? kDriverBytes + program.parameter_bytes : 0, "cmem[0]")));
}

/// Code that is not linked yet may lack a function or a variable, and still compiles.
std::string unknown_because(std::string_view name, const Error& error) {
  return info(fmt::format("No figures for {}: {}", name, error.what()));
}

}  // namespace

std::string describe_resources(const std::string& ptx, const std::string& source, ResourceMessages wanted) {
  DeviceOptions options = options_from_environment().device;
  options.mode = Mode::Functional;
  Gpu gpu(options);
  std::string warnings;
  std::string usage;
  try {
    LoadedModule& module = gpu.load(ptx, source);
    usage = info(fmt::format("{} bytes gmem{}", global_bytes_of(module.parsed()),
                             listed_bytes(lower::constant_bytes_of(module.parsed()), "cmem[3]")));
    for (const ptx::Function& function : std::views::reverse(module.parsed().functions)) {
      if (!function.is_kernel || !function.is_defined) continue;
      try {
        const Program& program = module.kernel(function.name).program();
        warnings += warnings_about(function.name, program, wanted);
        usage += usage_of(function.name, program, lower::architecture_of(gpu.spec()));
      } catch (const Error& error) {
        usage += unknown_because(function.name, error);
      }
    }
  } catch (const Error& error) {
    usage = unknown_because(source, error);
  }
  const std::string text = warnings + (wanted.usage ? usage : "");
  if (text.empty()) return "";
  return info(fmt::format("Simulated by Warpglass for {}; registers and spills are its estimates", gpu.spec().name)) +
         text;
}

}  // namespace warpglass::simt::cuda
