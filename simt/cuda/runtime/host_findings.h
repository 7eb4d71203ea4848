#pragma once

#include "simt/cuda/runtime/runtime.h"

namespace warpglass::simt::cuda {

/// Adds a warning for each failed call that the program never checked and, if it ran to its end, for memory that it
/// never freed. Of a failure that it did check, only prints the cause, which an error code does not tell.
void add_host_findings(Runtime& runtime, bool ran_to_its_end);

}  // namespace warpglass::simt::cuda
