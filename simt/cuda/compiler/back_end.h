// From LLVM's IR to PTX. Parsing a file takes most of the compiler's time, so its two builds share that and part here.
#pragma once

#include <string>
#include <string_view>

#include "simt/cuda/process.h"

namespace warpglass::simt::cuda {

enum class Optimisation {
  Full,
  None,        ///< -G
  ForDebugger  ///< -g -G, which also describes variables.
};

struct DevicePtx {
  std::string ptx;
  std::string debug_build;  ///< See simt/ptx/debug_build.h. Empty if the code only compiles when it is optimised.
};

/// `front_end` is the command that made the IR, whose choice of machine holds here too. `name` is for errors.
DevicePtx compile_ir(std::string_view ir, const Words& front_end, Optimisation optimisation, std::string_view name);

}  // namespace warpglass::simt::cuda
