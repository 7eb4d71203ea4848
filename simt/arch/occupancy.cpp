#include "simt/arch/occupancy.h"

#include <algorithm>

#include "simt/base/units.h"

namespace warpglass::simt {
namespace {

std::uint32_t saturated(std::uint64_t value) {
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(value, Occupancy::kUnlimited));
}

std::uint64_t registers_of_warp(const DeviceSpec& device, std::uint64_t per_thread) {
  return round_up<std::uint64_t>(per_thread * kWarpSize, device.register_allocation_unit);
}

/// A warp's registers lie within one scheduler's part of the register file, so each part wastes its own remainder.
std::uint32_t blocks_that_registers_allow(const DeviceSpec& device, std::uint64_t per_warp, std::uint64_t warps) {
  if (per_warp == 0) return Occupancy::kUnlimited;
  if (per_warp > registers_of_warp(device, device.max_registers_per_thread)) return 0;
  const std::uint64_t warps_per_scheduler = device.registers_per_sm / device.schedulers_per_sm / per_warp;
  return saturated(warps_per_scheduler * device.schedulers_per_sm / warps);
}

/// The least that holds these bytes, or else the largest.
std::uint64_t carveout_holding(const DeviceSpec& device, std::uint64_t bytes) {
  const auto& sizes = device.shared_carveouts_kib;
  return std::uint64_t{*std::lower_bound(sizes.begin(), sizes.end() - 1, ceil_div<std::uint64_t>(bytes, kKiB))} * kKiB;
}

}  // namespace

std::vector<std::string_view> Occupancy::limited_by() const {
  std::vector<std::string_view> names;
  if (limit_blocks == blocks_per_sm) names.emplace_back("blocks");
  if (limit_warps == blocks_per_sm) names.emplace_back("warps");
  if (limit_registers == blocks_per_sm) names.emplace_back("registers");
  if (limit_shared == blocks_per_sm) names.emplace_back("shared");
  return names;
}

Occupancy occupancy(const DeviceSpec& device, const BlockResources& block) {
  const auto warps = ceil_div<std::uint64_t>(std::max(block.threads, 1U), kWarpSize);
  const std::uint64_t warp_registers = registers_of_warp(device, block.registers_per_thread);
  const auto shared_bytes = round_up<std::uint64_t>(
      std::uint64_t{block.shared_bytes} + device.shared_reserved_per_block, device.shared_allocation_unit);
  const std::uint64_t most_shared_bytes = std::uint64_t{device.shared_carveouts_kib.back()} * kKiB;
  const bool valid_size = block.threads > 0 && block.threads <= device.max_threads_per_block;

  Occupancy result;
  result.limit_blocks = device.max_blocks_per_sm;
  result.limit_warps = valid_size ? saturated(device.max_warps_per_sm / warps) : 0;
  result.limit_registers = blocks_that_registers_allow(device, warp_registers, warps);
  const std::uint64_t others_allow = std::min({result.limit_blocks, result.limit_warps, result.limit_registers});
  // Whatever a kernel asks for, one block fits, and the driver's reserve alone keeps none out.
  const std::uint64_t allowed_bytes =
      carveout_holding(device, std::max({most_shared_bytes * block.carveout_percent.value_or(100) / 100, shared_bytes,
                                         others_allow * device.shared_reserved_per_block}));
  result.limit_shared = shared_bytes == 0 ? Occupancy::kUnlimited : saturated(allowed_bytes / shared_bytes);
  result.blocks_per_sm = std::min<std::uint64_t>(others_allow, result.limit_shared);
  result.warps_per_sm = saturated(result.blocks_per_sm * warps);
  result.allocated_registers = saturated(saturated(warp_registers) * warps);
  result.allocated_shared_bytes = saturated(shared_bytes);

  const std::uint64_t needed = result.blocks_per_sm * shared_bytes;
  const std::uint64_t headroom = block.shared_bytes == 0 ? 0 : std::uint64_t{device.carveout_headroom_kib} * kKiB;
  result.carveout_bytes =
      block.carveout_percent ? allowed_bytes : carveout_holding(device, std::clamp(headroom, needed, 2 * needed));
  return result;
}

}  // namespace warpglass::simt
