#pragma once

#include "tests/support/gpu.h"

namespace warpglass::testing {

inline const CudaFile& exec_kernels() {
  static const CudaFile kFile("simt/exec/kernels.cu");
  return kFile;
}

/// As optimised and as written: the second keeps every branch, call and local variable.
template <class Check>
void on_every_build_and_mode(Check check) {
  static const CudaFile kUnoptimised("simt/exec/kernels.cu", {"-G"});
  for (const CudaFile* file : {&exec_kernels(), &kUnoptimised}) {
    for (const simt::Mode mode : kAllModes) {
      BOOST_TEST_CONTEXT((file == &kUnoptimised ? "-G" : "-O3") << ", mode " << static_cast<int>(mode)) {
        TestGpu gpu(mode);
        check(gpu, *file);
      }
    }
  }
}

}  // namespace warpglass::testing
