// Which type an op computes in.
#pragma once

#include <optional>

#include "tensor/backend/op_table.h"
#include "warpglass/tensor_data.h"

namespace warpglass {

/// One side of a zip.
struct Operand {
  Operand(TensorData value) : data(std::move(value)) {}
  template <std::convertible_to<Number> T>
  Operand(T value) : number(value) {}

  [[nodiscard]] Shape shape() const { return data ? data->shape() : Shape{1}; }

  std::optional<TensorData> data;
  Number number = false;
};

// `fractions` is the floating type to use where no operand has one.

/// A number takes the type of the data beside it, unless it is of a later kind, as 0.5 is beside integers.
DType common_type(const Operand& a, const Operand& b, DType fractions);

/// `dtype` if the op is compiled for it, and otherwise the nearest type of a later kind.
DType working_type(const OpInfo& op, DType dtype, DType fractions = DType::Float64);

}  // namespace warpglass
