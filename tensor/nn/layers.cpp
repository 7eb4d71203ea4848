#include <cmath>

#include "simt/base/error.h"
#include "tensor/storage/shape.h"
#include "warpglass/nn.h"

namespace warpglass {
namespace {

/// Small enough that a sum over `inputs` terms keeps about the scale of one.
TensorData initial_weights(const Shape& shape, std::int64_t inputs, const Random& rng) {
  const double bound = inputs > 0 ? 1 / std::sqrt(static_cast<double>(inputs)) : 0;
  return rng.uniform(shape, -bound, bound);
}

TensorData repeated(float value, std::int64_t count) {
  return TensorData::from_vector(std::vector(element_count({count}), value), {count});
}

}  // namespace

Linear::Linear(std::int64_t in, std::int64_t out, const Random& rng)
    : W(add_parameter("W", initial_weights({in, out}, in, rng))),
      b(add_parameter("b", initial_weights({out}, in, rng))) {}

Tensor Linear::forward(const Tensor& x) { return matmul(x, W.value()) + b.value(); }

Embedding::Embedding(std::int64_t count, std::int64_t width, const Random& rng)
    : W(add_parameter("W", rng.normal({count, width}, 0, 1))) {}

Tensor Embedding::forward(const Tensor& indices) { return W.value().embedding(indices); }

Dropout::Dropout(double p, Random rng) : p_(p), rng_(std::move(rng)) {}

Tensor Dropout::forward(const Tensor& x) { return training() ? dropout(x, p_, rng_) : x; }

LayerNorm::LayerNorm(std::int64_t width, double eps)
    : W(add_parameter("W", repeated(1, width))), b(add_parameter("b", repeated(0, width))), eps_(eps) {}

Tensor LayerNorm::forward(const Tensor& x) { return layer_norm(x, W.value(), b.value(), eps_); }

Conv2d::Conv2d(std::int64_t in, std::int64_t out, int size, int stride, int padding, const Random& rng)
    : W(add_parameter("W", initial_weights({out, in, size, size}, element_count({in, size, size}), rng))),
      b(add_parameter("b", initial_weights({out}, element_count({in, size, size}), rng))),
      stride_(stride),
      padding_(padding) {}

Tensor Conv2d::forward(const Tensor& x) { return conv2d(x, W.value(), b.value(), stride_, padding_); }

CausalSelfAttention::CausalSelfAttention(std::int64_t width, std::int64_t heads, const Random& rng)
    : qkv(add<Linear>("qkv", width, element_count({3, width}), rng)),
      output(add<Linear>("output", width, width, rng)),
      heads_(heads) {
  if (heads < 1 || width % heads != 0)
    fail(ErrorKind::Input, "attention: {} heads do not divide a width of {}", heads, width);
}

Tensor CausalSelfAttention::forward(const Tensor& x) {
  if (x.rank() != 3)
    fail(ErrorKind::Input, "attention: needs shape (batch, tokens, width), not {}", to_string(x.shape()));
  // Queries, keys and values stay where the projection put them; the matmuls read them through their strides.
  const Tensor heads = qkv(x).view({x.size(0), x.size(1), 3 * heads_, x.size(2) / heads_}).permute({0, 2, 1, 3});
  const auto third = [&](int part) { return heads.slice(1, part * heads_, (part + 1) * heads_); };
  return output(causal_attention(third(0), third(1), third(2)).permute({0, 2, 1, 3}).reshape(x.shape()));
}

}  // namespace warpglass
