#pragma once

#include <memory>
#include <string_view>

#include "simt/instruments/profile/run.h"
#include "simt/instruments/recording/array_description.h"
#include "warpglass/instrument.h"

namespace warpglass::simt {

/// Keeps the recordings of `run.detail`, for the Step view: the blocks that findings name, and those that `choice` does
/// or, if that is empty, each kernel's first. It must be added after the profiler.
std::shared_ptr<Instrument> block_recorder(Run& run, const ArrayDescriptions& described, std::string_view choice);

}  // namespace warpglass::simt
