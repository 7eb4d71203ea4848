// A run on its way from one process to another of the same build. The bytes are never kept, so they have no version.
#pragma once

#include <string>
#include <string_view>

#include "simt/instruments/profile/run.h"

namespace warpglass::simt {

std::string run_to_bytes(const Run& run);

/// Adds a run on the same device to `whole`, as if it had begun when `whole` ended.
void append_run_bytes(Run& whole, std::string_view bytes);

}  // namespace warpglass::simt
