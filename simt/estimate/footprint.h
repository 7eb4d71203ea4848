#pragma once

#include <cstddef>
#include <span>

#include "simt/exec/device_memory.h"
#include "simt/timing/l2_cache.h"

namespace warpglass::simt::estimate {

/// Leaves in L2 what a launch that was not timed throughout has most likely left there: the memory that its parameters
/// point to, each up to the end of its allocation, but no more than the launch accessed in all.
void warm_caches(timing::L2Cache& caches, const DeviceMemory& memory, std::span<const std::byte> parameters,
                 const Counters& counters);

}  // namespace warpglass::simt::estimate
