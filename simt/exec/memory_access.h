// Where an access points, and whether it may: quickly for a range of addresses, and exactly for one lane.
#pragma once

#include <cstddef>

#include "simt/exec/warp.h"

namespace warpglass::simt::exec {

/// An address with its generic window resolved.
struct Place {
  Space space{};
  DeviceAddress address = 0;
};

inline Space space_of_window(std::uint32_t high_word) {
  switch (high_word) {
    case kSharedWindow: return Space::Shared;
    case kLocalWindow: return Space::Local;
    case kParamWindow: return Space::Param;
    default: return Space::Global;
  }
}

Place place_of(const Warp& warp, const Op& op, unsigned lane);
Place place_of_generic(DeviceAddress address);

/// Null unless one variable holds the whole range.
inline const SharedVariable* shared_variable_of(const Grid& grid, std::uint32_t address, std::uint64_t bytes) {
  const std::size_t index = address / kSharedStride - 1;
  if (index >= grid.shared_variables.size()) return nullptr;
  const SharedVariable& variable = grid.shared_variables[index];
  const std::uint32_t offset = address % kSharedStride;
  return offset >= variable.offset && offset + bytes <= variable.offset + variable.bytes ? &variable : nullptr;
}

void remember_allocation(AccessPattern& pattern, const Step& step, const Grid& grid, DeviceAddress address);

/// The host's copy of a range; null unless one allocation holds it all. The pattern remembers which.
inline std::byte* global_bytes(const Grid& grid, const Step& step, AccessPattern& pattern, DeviceAddress address,
                               std::uint64_t bytes) {
  if (address - pattern.region_address >= pattern.region_bytes) remember_allocation(pattern, step, grid, address);
  const std::uint64_t offset = address - pattern.region_address;
  return offset < pattern.region_bytes && bytes <= pattern.region_bytes - offset ? pattern.region_data + offset
                                                                                 : nullptr;
}

/// The start of the allocation, shared variable or frame that holds the access. Faults, naming the lane, if there is
/// none.
DeviceAddress check_access(const Warp& warp, const Step& op, unsigned lane, Place place, unsigned bytes);

/// The host's copy of a byte that has been checked.
std::byte* host_address(Warp& warp, unsigned lane, Place place);

}  // namespace warpglass::simt::exec
