// What ptxas and nvlink do with the names in device code.
#pragma once

#include <string>

#include "simt/cuda/process.h"
#include "simt/ptx/module.h"

namespace warpglass::simt::cuda {

/// For a file compiled without -rdc. Throws ErrorKind::Compile if it calls a C++ function that it does not define.
void require_whole_program(const ptx::Module& module);

/// Likewise, if it launches a kernel, which nvcc would refuse.
void refuse_device_launches(const ptx::Module& module);

/// Nvcc's relocatable objects leave it to nvlink to register their device code. This writes a copy that has our runtime
/// do that, and returns its name.
std::string registering_itself(const std::string& object, const std::string& copy);

/// Assembly to link into the host's object, with a symbol for each device function and variable that the module
/// defines or needs. A linker then takes from a static library the members that device code needs.
std::string device_symbols(const ptx::Module& module);

}  // namespace warpglass::simt::cuda
