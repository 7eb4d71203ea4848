// Writes CUDA programs whose threads diverge in every way that C allows, and whose behaviour is fully defined.
#pragma once

#include <string>

namespace warpglass::testing {

/// Kernels k0, k1, ..., for the frame in random_frame.cuh. The same seed gives the same text everywhere.
std::string random_kernels(unsigned seed, unsigned count);

}  // namespace warpglass::testing
