#pragma once

#include "simt/core/options.h"
#include "simt/gpu/gpu.h"

namespace warpglass::simt {

/// Has the device record what is needed for the files that the options ask for.
void start_recording(Gpu& gpu, const SimulationOptions& options);

}  // namespace warpglass::simt
