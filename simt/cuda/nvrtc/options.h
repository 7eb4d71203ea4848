// NVRTC's options. Most are nvcc's too, and mean the same.
#pragma once

#include "simt/cuda/compiler/nvcc_flags.h"

namespace warpglass::simt::cuda::nvrtc {

struct Options {
  NvccCommand nvcc;
  Words pre_includes;
  bool device_is_default = false;  ///< Functions and variables with no execution space are the device's.
  bool searches_source_folder = true;
  bool makes_cubin = false;  ///< The architecture is a real one, such as sm_80.
};

/// Throws ErrorKind::Input for what NVRTC would reject, and Unsupported for an option that cannot have its effect.
Options parse_options(const Words& words);

}  // namespace warpglass::simt::cuda::nvrtc
