// What ptxas and nvlink do with the names in device code.
#pragma once

#include "simt/cuda/process.h"
#include "simt/ptx/module.h"

namespace warpglass::simt::cuda {

/// For a file compiled without -rdc. Throws ErrorKind::Compile if it calls a C++ function that it does not define.
void require_whole_program(const ptx::Module& module);

/// Flags for `ld -r` that give the host's object a symbol for each device function and variable that the module
/// defines or needs. A linker then takes from a static library the members that device code needs.
Words device_symbol_flags(const ptx::Module& module);

}  // namespace warpglass::simt::cuda
