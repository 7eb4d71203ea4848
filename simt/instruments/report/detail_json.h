#pragma once

#include "simt/instruments/profile/json.h"

namespace warpglass::simt {

/// Adds `details` and `details_left_out`, if the run has any recorded. docs/report.md describes them.
void add_details(Json& json, const Run& run);

}  // namespace warpglass::simt
