#pragma once

#include <memory>

#include "simt/instruments/profile/run.h"
#include "warpglass/instrument.h"

namespace warpglass::simt {

/// Keeps `run.detail`: what the report draws of each kernel's heaviest launch.
std::shared_ptr<Instrument> detail_recorder(Run& run);

}  // namespace warpglass::simt
