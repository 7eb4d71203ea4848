#pragma once

#include "simt/core/options.h"
#include "simt/profile/run.h"

namespace warpglass::simt {

/// Writes every file that the options ask for.
void write_outputs(const Run& run, const SimulationOptions& options);

}  // namespace warpglass::simt
