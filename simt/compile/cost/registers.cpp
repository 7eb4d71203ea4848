#include "simt/compile/cost/registers.h"

#include <algorithm>
#include <ranges>

#include "simt/compile/ir/liveness.h"

namespace warpglass::simt::lower {
namespace {

// These are fitted to `ptxas -v`.
constexpr std::uint32_t kFewestRegisters = 8;
constexpr std::uint32_t kReservedRegisters = 4;  // The stack pointer, two that are kept back, and one for a constant.
constexpr std::uint32_t kMostGaps = 3;           // Left between values that must be aligned.
constexpr std::uint32_t kSlowPathRegisters = 6;
constexpr std::uint32_t kRegistersForHoisting = 3;
constexpr std::uint32_t kMostRecomputed = 8;

std::uint32_t registers_for(const DeviceSpec& device, std::uint64_t resident_warps) {
  const auto per_partition =
      ceil_div<std::uint64_t>(std::max<std::uint64_t>(resident_warps, 1), device.schedulers_per_sm);
  const std::uint64_t units =
      device.registers_per_sm / device.schedulers_per_sm / per_partition / device.register_allocation_unit;
  return std::min<std::uint64_t>(units * device.register_allocation_unit / kWarpSize, device.max_registers_per_thread);
}

/// A slow path is a subroutine, with registers of its own.
std::uint32_t scratch_words(const Instruction& instruction) {
  const isa::Cost& cost = instruction.cost();
  const bool wide = cost.fp64 != 0 || instruction.results.size() > 1;
  const std::uint32_t words = hides_branch(instruction) ? kSlowPathRegisters : std::min(cost.instructions() / 6, 4U);
  return wide ? 2 * words : words;
}

}  // namespace

std::vector<std::uint32_t> register_pressure(const Code& code) {
  const Liveness liveness(code);
  LiveSet live(code);
  std::vector<std::uint32_t> pressure;
  for (BlockId block = code.blocks.size(); block-- > 0;) {
    live.reset(liveness.out[block]);
    for (const Instruction& instruction : std::views::reverse(code.blocks[block])) {
      pressure.push_back(live.words());
      live.step_back(instruction);
      pressure.push_back(live.words() +
                         (instruction.access.in_registers ? code.promoted_words : scratch_words(instruction)));
    }
  }
  std::ranges::reverse(pressure);
  return pressure;
}

std::uint32_t allocated_registers(std::uint32_t words) {
  return std::max(kFewestRegisters, words + std::min(words / 4, kMostGaps) + kReservedRegisters);
}

std::uint32_t usable_words(std::uint32_t registers) {
  return std::max(registers, kFewestRegisters) - kReservedRegisters;
}

std::uint32_t register_limit(const ptx::Function& kernel, const DeviceSpec& device) {
  std::uint32_t limit = device.max_registers_per_thread;
  if (kernel.max_registers != 0) limit = std::min(limit, kernel.max_registers);
  if (const auto& block = kernel.required_threads ? kernel.required_threads : kernel.max_threads) {
    const auto warps = ceil_div<std::uint64_t>(block->volume(), kWarpSize) * std::max(kernel.min_blocks_per_sm, 1U);
    limit = std::min(limit, registers_for(device, std::min<std::uint64_t>(warps, device.max_warps_per_sm)));
  }
  return std::max(limit, kFewestRegisters);
}

// It spends every register that full occupancy leaves. Just past a count at which large blocks fit, it recomputes a few
// values rather than keep them.
std::uint32_t register_target(std::uint32_t needed, const DeviceSpec& device) {
  const auto fits = [&](std::uint32_t step) { return step >= kFewestRegisters && needed <= step + kMostRecomputed; };
  const std::uint32_t for_all_warps = registers_for(device, device.max_warps_per_sm);
  if (fits(for_all_warps)) return for_all_warps;
  const std::uint32_t wanted = needed + kRegistersForHoisting;
  for (const std::uint32_t warps : {32, 16}) {
    const std::uint32_t step = registers_for(device, warps);
    if (fits(step)) return std::min(wanted, step);
  }
  return wanted;
}

}  // namespace warpglass::simt::lower
