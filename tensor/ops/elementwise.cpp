#include "simt/core/error.h"
#include "tensor/autograd/graph.h"

namespace warpglass {
namespace {

using Side = TensorOrNumber;

Side detached(const Side& x) { return x.tensor ? Side(x.tensor->detach()) : x; }
Operand operand_of(const Side& x) { return x.tensor ? Operand(x.tensor->data()) : Operand(x.number); }

Tensor mapped(MapOp op, const Tensor& x) {
  const OpScope scope(names_of(op).name);
  return beside(x, engine_of(x).map(op, x.data()));
}

Tensor zipped(ZipOp op, const Side& a, const Side& b) {
  const std::string_view name = names_of(op).name;
  const std::optional<Tensor>& tensor = a.tensor ? a.tensor : b.tensor;
  if (!tensor) fail(ErrorKind::Input, "{}: one side must be a tensor", name);
  if (a.tensor && b.tensor) check_same_backend(name, *a.tensor, *b.tensor);
  const OpScope scope(name);
  return beside(*tensor, engine_of(*tensor).zip(op, operand_of(a), operand_of(b)));
}

/// `value` where `mask` is 1, and 0 where it is 0. A product would let a NaN or an infinity through.
Tensor kept(const Tensor& mask, const Side& value) {
  return record("where", zipped(ZipOp::ReluBack, mask, value),
                {{value.tensor, [mask](const Tensor& dy) { return kept(mask, dy); }}});
}

/// A function whose gradient is one zip with its input.
Tensor with_slope_from_input(MapOp op, ZipOp back, const Tensor& x) {
  return record(names_of(op).name, mapped(op, x),
                {{x, [back, input = x.detach()](const Tensor& dy) { return zipped(back, input, dy); }}});
}

/// A function whose gradient is one zip with its output.
Tensor with_slope_from_output(MapOp op, ZipOp back, const Tensor& x) {
  const Tensor y = mapped(op, x);
  return record(names_of(op).name, y, {{x, [back, y](const Tensor& dy) { return zipped(back, y, dy); }}});
}

// The slopes of y = a^b. Those of a^0 and 0^b are 0, though the formulas give 0 times infinity.
Side slope_in_base(const Side& a, const Side& b) {
  if (b.tensor) return kept(ne(b, 0), b * pow(a, b - 1));
  return b.number == 0 ? Side(0) : Side(b * pow(a, b.number - 1));
}

Tensor slope_in_exponent(const Side& a, const Side& b, const Tensor& y) {
  const Tensor bases = a.tensor ? *a.tensor : full({1}, a.number, y.dtype(), y.backend());
  return kept(ne(bases, 0) + (b < 0), y * bases.log());
}

}  // namespace

Tensor Tensor::relu() const { return with_slope_from_input(MapOp::Relu, ZipOp::ReluBack, *this); }
Tensor Tensor::gelu() const { return with_slope_from_input(MapOp::Gelu, ZipOp::GeluBack, *this); }
Tensor Tensor::gelu_tanh() const { return with_slope_from_input(MapOp::GeluTanh, ZipOp::GeluTanhBack, *this); }
Tensor Tensor::exp() const { return with_slope_from_output(MapOp::Exp, ZipOp::Mul, *this); }
Tensor Tensor::sigmoid() const { return with_slope_from_output(MapOp::Sigmoid, ZipOp::SigmoidBack, *this); }
Tensor Tensor::tanh() const { return with_slope_from_output(MapOp::Tanh, ZipOp::TanhBack, *this); }

Tensor Tensor::log() const {
  return record("log", mapped(MapOp::Log, *this), {{*this, [x = detach()](const Tensor& dy) { return dy / x; }}});
}

Tensor Tensor::sqrt() const {
  const Tensor y = mapped(MapOp::Sqrt, *this);
  return record("sqrt", y, {{*this, [y](const Tensor& dy) { return dy / (2 * y); }}});
}

Tensor operator-(const Tensor& x) { return record("neg", mapped(MapOp::Neg, x), {{x, std::negate<>()}}); }

Tensor operator+(const Side& a, const Side& b) {
  return record("add", zipped(ZipOp::Add, a, b), {{a.tensor, same_grad}, {b.tensor, same_grad}});
}

Tensor operator-(const Side& a, const Side& b) {
  return record("sub", zipped(ZipOp::Sub, a, b), {{a.tensor, same_grad}, {b.tensor, std::negate<>()}});
}

Tensor operator*(const Side& a, const Side& b) {
  return record("mul", zipped(ZipOp::Mul, a, b),
                {{a.tensor, [other = detached(b)](const Tensor& dy) { return dy * other; }},
                 {b.tensor, [other = detached(a)](const Tensor& dy) { return dy * other; }}});
}

Tensor operator/(const Side& a, const Side& b) {
  const Tensor y = zipped(ZipOp::Div, a, b);
  const Side divisor = detached(b);
  return record("div", y,
                {{a.tensor, [divisor](const Tensor& dy) { return dy / divisor; }},
                 {b.tensor, [divisor, y](const Tensor& dy) { return -(dy * y / divisor); }}});
}

Tensor pow(const Side& base, const Side& exponent) {
  const Tensor y = zipped(ZipOp::Pow, base, exponent);
  const Side a = detached(base);
  const Side b = detached(exponent);
  return record("pow", y,
                {{base.tensor, [a, b](const Tensor& dy) { return dy * slope_in_base(a, b); }},
                 {exponent.tensor, [a, b, y](const Tensor& dy) { return dy * slope_in_exponent(a, b, y); }}});
}

Tensor operator<(const Side& a, const Side& b) { return zipped(ZipOp::Lt, a, b); }
Tensor operator<=(const Side& a, const Side& b) { return zipped(ZipOp::Le, a, b); }
Tensor operator>(const Side& a, const Side& b) { return b < a; }
Tensor operator>=(const Side& a, const Side& b) { return b <= a; }
Tensor eq(const Side& a, const Side& b) { return zipped(ZipOp::Eq, a, b); }
Tensor ne(const Side& a, const Side& b) { return zipped(ZipOp::Ne, a, b); }

Tensor where(const Tensor& condition, const Side& a, const Side& b) {
  const OpScope scope("where");
  // The values decide the type of the result, and the condition only if both are numbers.
  const Tensor mask = ne(condition, 0).to(a.tensor.value_or(b.tensor.value_or(condition)).dtype());
  const Tensor from_a = kept(mask, a);
  return from_a + kept(1 - mask, b);
}

Tensor dropout(const Tensor& x, double p, const Random& rng) {
  if (!(p >= 0 && p <= 1)) fail(ErrorKind::Input, "dropout: the probability must be from 0 to 1, not {}", p);
  check_floating("dropout", x);
  const OpScope scope("dropout");
  if (p == 0) return x;
  if (p == 1) return x * 0;
  // The mask is never stored: the same key gives it again for the gradient.
  const auto drop = [p, key = rng.bits()](const Tensor& t) {
    return beside(t, engine_of(t).dropout(t.data(), p, key));
  };
  return record("dropout", drop(x), {{x, drop}});
}

}  // namespace warpglass
