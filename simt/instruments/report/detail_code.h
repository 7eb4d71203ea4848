#pragma once

#include "simt/gpu/loaded_module.h"
#include "simt/instruments/report/detail.h"

namespace warpglass::simt {

/// Source comes from the module if it was given any, or else from disk. What is too long is named in `left_out`.
KernelCode code_of(const LoadedKernel& kernel, std::vector<std::string>& left_out);

/// Empty if there is none to read.
std::string source_text(const LoadedModule& module, const std::string& file);

}  // namespace warpglass::simt
