#pragma once

#include "simt/cuda/compiler/nvcc_flags.h"

namespace warpglass::simt::cuda {

/// Compiles, archives or links, and writes the files that nvcc would write for the command.
void build_as_nvcc(const NvccCommand& command);

}  // namespace warpglass::simt::cuda
