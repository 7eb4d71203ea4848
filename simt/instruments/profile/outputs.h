#pragma once

#include "simt/instruments/options.h"
#include "simt/instruments/profile/json.h"

namespace warpglass::simt {

/// Writes every file that the options ask for, even if another cannot be written.
/// `training` becomes that member of the JSON.
void write_outputs(const Run& run, const SimulationOptions& options, const Json* training = nullptr);

/// The two files that are made from the JSON alone.
void write_json_and_page(const Json& run, const SimulationOptions& options);

}  // namespace warpglass::simt
