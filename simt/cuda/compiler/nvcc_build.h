#pragma once

#include "simt/cuda/compiler/nvcc_flags.h"

namespace warpglass::simt::cuda {

/// Compiles, archives or links, and writes the files that nvcc would write for the command.
void build_as_nvcc(const NvccCommand& command);

/// Each kernel's registers and memory, in ptxas's words, which scripts look for.
std::string describe_resources(const std::string& ptx, const std::string& source);

}  // namespace warpglass::simt::cuda
