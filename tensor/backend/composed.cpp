// The larger ops, made of primitives. The simt backend has one kernel for each instead.
#include "tensor/backend/engine.h"
#include "tensor/storage/shape.h"

namespace warpglass {
namespace {

using enum ZipOp;
using kernels::Window;

TensorData row_means(Engine& engine, const TensorData& x) {
  return engine.zip(Div, engine.reduce(ReduceOp::Sum, x, -1), static_cast<double>(x.size(-1)));
}

/// (rows, classes), true at each row's label.
TensorData one_hot(Engine& engine, const TensorData& labels, std::int64_t classes) {
  return engine.zip(Eq, labels.view({-1, 1}), engine.arange(classes));
}

TensorData padded_zeros(Engine& engine, const TensorData& like, const Window& window) {
  const int border = 2 * window.padding;
  return engine.full({like.size(0), like.size(1), window.image_height + border, window.image_width + border}, 0,
                     like.dtype());
}

TensorData without_border(const TensorData& padded, const Window& window) {
  return padded.slice(2, window.padding, window.padding + window.image_height)
      .slice(3, window.padding, window.padding + window.image_width);
}

/// The pixels that one place in the window meets as it slides: (batch, channels, out_height, out_width).
TensorData pixels_under(const TensorData& padded, const Window& window, int place) {
  return padded.slice(2, place / window.width, padded.size(2), window.stride)
      .slice(3, place % window.width, padded.size(3), window.stride)
      .slice(2, 0, window.out_height)
      .slice(3, 0, window.out_width);
}

/// The same pixels, where im2col puts them.
TensorData row_of_place(const TensorData& columns, const Window& window, int place) {
  const Strides& strides = columns.strides();
  return {columns.storage(),
          {columns.size(0), columns.size(1), window.out_height, window.out_width},
          {strides[0], strides[1], window.out_width, 1},
          columns.offset() + place * strides[2]};
}

}  // namespace

TensorData Engine::softmax(const TensorData& x, double scale, bool causal) {
  TensorData scores = zip(Mul, x, scale);
  if (causal) {
    const std::int64_t rows = x.size(-2);
    const std::int64_t columns = x.size(-1);
    const TensorData last_seen = zip(Add, arange(rows).view({rows, 1}), columns - rows);
    scores = where(zip(Le, arange(columns), last_seen), scores, -INFINITY);
  }
  // Less the maximum, no exponential can overflow.
  const TensorData weights = map(MapOp::Exp, zip(Sub, scores, reduce(ReduceOp::Max, scores, -1)));
  return zip(Div, weights, reduce(ReduceOp::Sum, weights, -1));
}

TensorData Engine::softmax_back(const TensorData& y, const TensorData& dy, double scale) {
  const TensorData centred = zip(Sub, dy, reduce(ReduceOp::Sum, zip(Mul, dy, y), -1));
  return zip(Mul, zip(Mul, y, centred), scale);
}

Engine::RowLosses Engine::cross_entropy(const TensorData& logits, const TensorData& labels) {
  const TensorData top = reduce(ReduceOp::Max, logits, -1);
  const TensorData sums = reduce(ReduceOp::Sum, map(MapOp::Exp, zip(Sub, logits, top)), -1);
  const TensorData log_sums = zip(Add, map(MapOp::Log, sums), top);
  const TensorData chosen = reduce(ReduceOp::Sum, where(one_hot(*this, labels, logits.size(1)), logits, 0), -1);
  return {zip(Sub, log_sums, chosen), log_sums};
}

TensorData Engine::cross_entropy_back(const TensorData& logits, const TensorData& labels, const TensorData& log_sums,
                                      const TensorData& grad) {
  const TensorData probabilities = map(MapOp::Exp, zip(Sub, logits, log_sums));
  return zip(Mul, zip(Sub, probabilities, one_hot(*this, labels, logits.size(1))),
             zip(Div, grad, static_cast<double>(logits.size(0))));
}

Engine::Normalised Engine::layer_norm(const TensorData& x, const TensorData& weight, const TensorData& bias,
                                      double eps) {
  const TensorData centred = zip(Sub, x, row_means(*this, x));
  const TensorData variance = row_means(*this, zip(Mul, centred, centred));
  const TensorData scale = map(MapOp::Inv, map(MapOp::Sqrt, zip(Add, variance, eps)));
  const TensorData unit = zip(Mul, centred, scale);
  return {zip(Add, zip(Mul, unit, weight), bias), unit, scale};
}

TensorData Engine::layer_norm_back(const TensorData& dy, const TensorData& unit, const TensorData& scale,
                                   const TensorData& weight) {
  const TensorData d_unit = zip(Mul, dy, weight);
  const TensorData along_unit = zip(Mul, unit, row_means(*this, zip(Mul, d_unit, unit)));
  return zip(Mul, scale, zip(Sub, zip(Sub, d_unit, row_means(*this, d_unit)), along_unit));
}

TensorData Engine::im2col(const TensorData& images, const Window& window) {
  const TensorData padded = padded_zeros(*this, images, window);
  copy(without_border(padded, window), images);
  const int places = window.height * window.width;
  TensorData columns = empty(
      {images.size(0), images.size(1), places, std::int64_t{window.out_height} * window.out_width}, images.dtype());
  for (int place = 0; place < places; ++place) {
    copy(row_of_place(columns, window, place), pixels_under(padded, window, place));
  }
  return columns;
}

TensorData Engine::col2im(const TensorData& columns, const Window& window) {
  const TensorData padded = padded_zeros(*this, columns, window);
  for (int place = 0; place < columns.size(2); ++place) {
    const TensorData pixels = pixels_under(padded, window, place);
    copy(pixels, zip(Add, pixels, row_of_place(columns, window, place)));
  }
  return contiguous(without_border(padded, window));
}

Engine::Pooled Engine::max_pool(const TensorData& images, const Window& window) {
  const TensorData columns = im2col(images, window);
  const Shape shape{images.size(0), images.size(1), window.out_height, window.out_width};
  const TensorData y = reduce(ReduceOp::Max, columns, 2);
  // As in PyTorch, the first of equal maxima wins, but the last of several NaNs.
  const TensorData nan_places = where(zip(Ne, columns, columns), arange(columns.size(2)).view({-1, 1}), 0);
  const TensorData winners = where(zip(Ne, y, y), reduce(ReduceOp::Max, nan_places, 2), argmax(columns, 2));
  return {y.view(shape), winners.view(shape)};
}

TensorData Engine::max_pool_back(const TensorData& dy, const TensorData& winners, const Window& window) {
  const Shape shape{dy.size(0), dy.size(1), 1, -1};
  const TensorData places = arange(std::int64_t{window.height} * window.width).view({-1, 1});
  return col2im(where(zip(Eq, winners.view(shape), places), dy.view(shape), 0), window);
}

Engine::AdamState Engine::adam(const AdamState& before, const TensorData& grad, const kernels::AdamStep<double>& step) {
  const auto towards = [&](const TensorData& from, const TensorData& to, double rate) {
    return zip(Add, from, zip(Mul, zip(Sub, to, from), rate));
  };
  const TensorData g = step.weight_decay == 0 ? grad : zip(Add, grad, zip(Mul, before.value, step.weight_decay));
  const TensorData exp_avg = towards(before.exp_avg, g, step.rate1);
  const TensorData exp_avg_sq = towards(before.exp_avg_sq, zip(Mul, g, g), step.rate2);
  const TensorData spread = zip(Add, zip(Mul, map(MapOp::Sqrt, exp_avg_sq), step.root_correction), step.eps);
  return {zip(Sub, before.value, zip(Mul, zip(Div, exp_avg, spread), step.step_size)), exp_avg, exp_avg_sq};
}

}  // namespace warpglass
