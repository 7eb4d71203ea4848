#pragma once

#include <memory>

#include "simt/core/options.h"
#include "simt/profile/run.h"
#include "warpglass/instrument.h"

namespace warpglass::simt {

/// Keeps `run.trace`, and writes the warp log, as the options ask.
std::shared_ptr<Instrument> trace_recorder(Run& run, const SimulationOptions& options);

}  // namespace warpglass::simt
