// Ops that change a tensor. Each computes its result as the plain op does, and then copies it in.
#include "simt/base/error.h"
#include "tensor/autograd/aliases.h"
#include "tensor/storage/shape.h"

namespace warpglass {
namespace {

using BinaryOp = Tensor (*)(const TensorOrNumber&, const TensorOrNumber&);

/// Whether an op's gradients need its operands.
enum class Saves { Nothing, Operands };

Tensor apply_in_place(std::string_view name, BinaryOp op, Saves saves, const Tensor& x, TensorOrNumber other) {
  const OpScope scope(name);
  Tensor left = x;
  // What the gradients need must outlast the write.
  if (saves == Saves::Operands && is_write_recorded(x, {other.tensor.value_or(x)})) {
    left = x.clone();
    if (other.tensor && other.tensor->data().storage() == x.data().storage()) other.tensor = other.tensor->clone();
  }
  const Tensor result = op(left, other);
  if (result.shape() != x.shape() || kind_of(result.dtype()) > kind_of(x.dtype())) {
    fail(ErrorKind::Input,
         "{}: the result is {} of shape {}, and cannot be stored in {} of shape {}; make a new tensor, as x = x + y "
         "does",
         name, to_string(result.dtype()), to_string(result.shape()), to_string(x.dtype()), to_string(x.shape()));
  }
  write_in_place(name, x, result);
  return x;
}

}  // namespace

void Tensor::copy_(const TensorOrNumber& values) const {
  const OpScope scope("copy_");
  const Tensor source = values.tensor ? values.tensor->to(backend()) : full({1}, values.number, dtype(), backend());
  if (broadcast_shapes(source.shape(), shape()) != shape()) {
    fail(ErrorKind::Input, "copy_: values of shape {} do not fit shape {}", to_string(source.shape()),
         to_string(shape()));
  }
  write_in_place("copy_", *this, source);
}

Tensor operator+=(const Tensor& x, const TensorOrNumber& other) {
  return apply_in_place("add_", operator+, Saves::Nothing, x, other);
}

Tensor operator-=(const Tensor& x, const TensorOrNumber& other) {
  return apply_in_place("sub_", operator-, Saves::Nothing, x, other);
}

Tensor operator*=(const Tensor& x, const TensorOrNumber& other) {
  return apply_in_place("mul_", operator*, Saves::Operands, x, other);
}

Tensor operator/=(const Tensor& x, const TensorOrNumber& other) {
  return apply_in_place("div_", operator/, Saves::Operands, x, other);
}

Tensor operator&=(const Tensor& x, const TensorOrNumber& other) {
  return apply_in_place("and_", operator&, Saves::Nothing, x, other);
}

Tensor operator|=(const Tensor& x, const TensorOrNumber& other) {
  return apply_in_place("or_", operator|, Saves::Nothing, x, other);
}

Tensor operator^=(const Tensor& x, const TensorOrNumber& other) {
  return apply_in_place("xor_", operator^, Saves::Nothing, x, other);
}

Tensor pow_(const Tensor& x, const TensorOrNumber& exponent) {
  return apply_in_place("pow_", pow, Saves::Operands, x, exponent);
}

}  // namespace warpglass
