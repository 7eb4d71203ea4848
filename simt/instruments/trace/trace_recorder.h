#pragma once

#include <memory>

#include "simt/instruments/options.h"
#include "simt/instruments/profile/run.h"
#include "warpglass/instrument.h"

namespace warpglass::simt {

/// Keeps `run.trace`, and writes the warp log, as the options ask.
std::shared_ptr<Instrument> trace_recorder(Run& run, const SimulationOptions& options);

}  // namespace warpglass::simt
