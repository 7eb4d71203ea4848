#pragma once

#include "tests/support/gpu.h"

namespace warpglass::testing {

inline const CudaFile& isa_kernels() {
  static const CudaFile kFile("simt/isa/kernels.cu", {"-I" TESTS_DIR});
  return kFile;
}

}  // namespace warpglass::testing
