#pragma once

#include "simt/arch/occupancy.h"
#include "simt/compile/program.h"

namespace warpglass::simt {

/// The launch's occupancy. Throws LaunchError, naming the kernel and the limit, if the device cannot run it.
Occupancy check_launch(const DeviceSpec& device, const Program& program, const LaunchConfig& config,
                       std::uint32_t opted_in_shared_bytes, std::optional<std::uint32_t> carveout_percent = {});

}  // namespace warpglass::simt
