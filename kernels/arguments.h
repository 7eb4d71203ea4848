// Small structs that the host fills in and kernels take by value.
#pragma once

namespace warpglass::kernels {

/// A window that slides over images, for convolution and pooling.
struct Window {
  int image_height, image_width;
  int height, width;
  int stride, padding;
  int out_height, out_width;  ///< How many positions it takes.
};

struct DropoutMask {
  unsigned long long key;
  unsigned threshold;  ///< An element is dropped if its random bits are below this.
  double scale;        ///< For those that are kept.
};

/// One step of Adam. The host folds the bias corrections into two of the figures, once for all threads.
template <class T>
struct AdamStep {
  T step_size;        ///< lr / (1 - beta1^t)
  T root_correction;  ///< 1 / sqrt(1 - beta2^t)
  T rate1, rate2;     ///< 1 - beta1 and 1 - beta2, which float32 holds more exactly than the betas.
  T eps;
  T weight_decay;
};

}  // namespace warpglass::kernels
