#include "simt/lower/lower.h"

#include <algorithm>

#include "simt/lower/liveness.h"
#include "simt/lower/passes.h"
#include "simt/ptx/names.h"

namespace warpglass::simt::lower {
namespace {

// What the assembler uses besides live values: the stack pointer, two that it keeps back, and gaps from alignment.
constexpr std::uint32_t kRegisterOverhead = 4;
constexpr std::uint32_t kRegistersForHoisting = 8;

std::uint32_t registers_for(const DeviceSpec& device, std::uint64_t resident_warps) {
  const auto per_partition =
      ceil_div<std::uint64_t>(std::max<std::uint64_t>(resident_warps, 1), device.schedulers_per_sm);
  const std::uint64_t units =
      device.registers_per_sm / device.schedulers_per_sm / per_partition / device.register_allocation_unit;
  return std::min<std::uint64_t>(units * device.register_allocation_unit / kWarpSize, device.max_registers_per_thread);
}

/// The most registers that leave the blocks of __launch_bounds__ resident.
std::uint32_t register_limit(const ptx::Function& kernel, const DeviceSpec& device) {
  std::uint32_t limit = device.max_registers_per_thread;
  if (kernel.max_registers != 0) limit = std::min(limit, kernel.max_registers);
  if (const auto& block = kernel.required_threads ? kernel.required_threads : kernel.max_threads) {
    const auto warps = ceil_div<std::uint64_t>(block->volume(), kWarpSize) * std::max(kernel.min_blocks_per_sm, 1U);
    limit = std::min(limit, registers_for(device, std::min<std::uint64_t>(warps, device.max_warps_per_sm)));
  }
  return limit;
}

/// Registers are free up to the next count at which fewer warps fit, so the assembler spends them on hoisting.
std::uint32_t free_registers(const DeviceSpec& device, std::uint32_t wanted) {
  std::uint32_t warps = device.max_warps_per_sm;
  while (warps > 1 && registers_for(device, warps) < wanted) --warps;
  return registers_for(device, warps);
}

}  // namespace

Program lower_kernel(const ptx::Module& module, const ptx::Function& kernel, std::span<const DeviceAddress> addresses,
                     const DeviceSpec& device, const Passes& passes) {
  Program program{.name = ptx::source_name(kernel.name), .required_block = kernel.required_threads};
  if (kernel.max_threads) program.max_threads = kernel.max_threads->volume();

  Code code = translate(module, kernel, addresses, program);
  simplify_control_flow(code);
  if (passes.fold) fold(code);
  if (passes.merge_shared) merge_shared_loads(code);
  if (passes.fold) {
    fold(code);
    fuse(code);
    coalesce_copies(code);
    simplify_control_flow(code);
  }
  order_blocks(code);
  if (passes.predicate) predicate_short_branches(code);
  save_across_calls(code);

  // The assembler gives up full occupancy only when it must.
  const std::uint32_t needed = most_live_words(code) + kRegisterOverhead;
  const bool fits_every_warp = needed <= registers_for(device, device.max_warps_per_sm);
  const std::uint32_t budget = std::min(register_limit(kernel, device),
                                        free_registers(device, needed + (fits_every_warp ? 0 : kRegistersForHoisting)));
  if (passes.hoist_loads) hoist_loads(code, std::max(budget, kRegisterOverhead) - kRegisterOverhead);
  program.registers_per_thread = std::min(budget, most_live_words(code) + kRegisterOverhead);
  emit_program(code, program);
  return program;
}

}  // namespace warpglass::simt::lower
