// A convolution as cuDNN is asked for it.
#pragma once

#include <vector>

#include "kernels/convolution_plan.h"
#include "kernels/libraries/cudnn/cudnn.cuh"

namespace cudnn {

using Numbers = std::vector<int64_t>;

struct Tensor {
  int64_t id;
  cudaDataType type;
  Numbers sizes, strides;
  void* data = nullptr;
};

enum class Pass { Forward, BackwardData, BackwardFilter };

struct Request {
  Pass pass;
  Tensor x, w, y;  ///< Or their gradients.
  Numbers strides, paddings_before, paddings_after, dilations;

  const Tensor& result() const { return pass == Pass::Forward ? y : pass == Pass::BackwardData ? x : w; }
};

/// Throws if the sizes do not fit each other, and refuses what the kernels cannot do.
void check_request(const Request& request);
void convolve(const Request& request, bool on_tensor_cores, cudaStream_t stream);

// Of channels_last.cu.
warpglass::kernels::ProductKernel channels_last_kernel(const warpglass::kernels::ImplicitProduct<2>& product);
void transpose(void* to, const void* from, int bytes, unsigned matrices, unsigned rows, unsigned columns,
               cudaStream_t stream);

}  // namespace cudnn
