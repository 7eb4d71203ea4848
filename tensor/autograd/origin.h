// What a tensor remembers of the ops that made it, where its shape and type alone would mislead a later op.
#pragma once

#include "warpglass/tensor.h"

namespace warpglass {

struct Origin {
  /// The dimensions that a reduction kept without being asked, and PyTorch would have dropped. -1 is the last.
  std::vector<int> kept_dims;
  /// Of a bool or an integer that comes from comparing floats: their type. Its fractions have that type, so that
  /// `x * ((x > 0) * 0.5)` does not turn a float32 model into float64.
  std::optional<DType> compared;
  /// It is arithmetic on masks, such as `1 - mask`, and as an index it could be meant as a mask or as row numbers.
  bool mask_arithmetic = false;
};

Origin& origin_of(const Tensor& x);

/// A constant beside the first input. It inherits `compared`, and the kept dimensions that still have length 1.
Tensor derived(const TensorData& data, const std::vector<Tensor>& inputs);

/// The type of a floating result of these inputs, if none of them is floating.
DType fraction_type(const std::vector<Tensor>& inputs);
/// `x` itself if it is floating.
Tensor as_floating(const Tensor& x);

/// Throws if a kept dimension would make the operands broadcast to more than they do in PyTorch, as the (4, 1) of
/// `logits.argmax(1)` does with labels of shape (4,).
void check_kept_dims(std::string_view op, const std::vector<Tensor>& operands);

}  // namespace warpglass
