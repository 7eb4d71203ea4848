// One lane's access: where it points, and whether it may. The slow and exact side of memory_handlers.cpp.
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

/// The start of the allocation, shared variable or frame that holds the access. Faults, naming the lane, if there is
/// none.
DeviceAddress check_access(const Warp& warp, const Op& op, unsigned lane, Place place, unsigned bytes);

/// The host's copy of a byte that has been checked.
std::byte* host_address(Warp& warp, unsigned lane, Place place);

}  // namespace warpglass::simt::exec
