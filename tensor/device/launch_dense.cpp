// Launches for the kernels that work on dense arrays, and so leave little to choose.
#include "tensor/device/simt_engine.h"

namespace warpglass {
namespace {

using kernels::Window;

unsigned count_of(const TensorData& x) { return narrow(x.size()); }
unsigned columns_of(const TensorData& x) { return narrow(x.size(-1)); }
unsigned rows_of(const TensorData& x) { return count_of(x) / columns_of(x); }

Shape planes_of(const TensorData& x, std::int64_t height, std::int64_t width) {
  return {x.size(0), x.size(1), height, width};
}

kernels::PixelGrid pixel_grid(const Shape& shape, const Window& window) {
  return {narrow(element_count(shape)), divisor(shape[3]), divisor(shape[2]), divisor(window.stride)};
}

template <class T>
kernels::AdamArrays<T> adam_arrays(const Engine::AdamState& state) {
  return {device_pointer<T>(state.value), device_pointer<T>(state.exp_avg), device_pointer<T>(state.exp_avg_sq)};
}

}  // namespace

void SimtEngine::run_fill(const TensorData& out, Number value) {
  with_type(out.dtype(), [&]<class T>(T) {
    launch(typed("generate", "tensor_fill", out), thread_each(divided_up(out.size(), 4)), out, convert<T>(value),
           count_of(out));
  });
}

void SimtEngine::run_arange(const TensorData& out) {
  launch({"generate", "tensor_arange"}, thread_each(out.size()), out, count_of(out));
}

void SimtEngine::run_dropout(const TensorData& out, const TensorData& x, const kernels::DropoutMask& mask) {
  with_float_type(x.dtype(), [&]<class T>(T) {
    launch(typed("generate", "tensor_dropout", x), thread_each(x.size()), out, x, count_of(x), mask.key, mask.threshold,
           static_cast<T>(mask.scale));
  });
}

void SimtEngine::run_gather(const TensorData& out, const TensorData& table, const TensorData& indices) {
  launch(typed("gather", "tensor_gather", out), thread_each(out.size()), out, table, indices, count_of(out),
         divisor(out.size(1)));
}

void SimtEngine::run_scatter(const TensorData& out, const TensorData& values, const TensorData& indices) {
  launch(typed("gather", "tensor_scatter", out), thread_each(values.size()), out, values, indices, count_of(values),
         divisor(out.size(1)));
}

TensorData SimtEngine::run_nonzero(const TensorData& mask) {
  // Each warp adds up the counts of all the chunks before its own, so there must not be too many.
  constexpr unsigned kShortestChunk = 8 * kWarpSize;
  constexpr std::int64_t kMostChunks = 1024;
  const unsigned chunk = divided_up(mask.size(), kShortestChunk * kMostChunks) * kShortestChunk;
  const TensorData counts = empty({divided_up(mask.size(), chunk)}, DType::Int64);
  launch({"nonzero", "tensor_nonzero_count"}, warp_each(counts.size()), counts, mask, count_of(mask), chunk);
  // The host waits for the total, since it is the size of the result.
  TensorData out = empty(reduce(ReduceOp::Sum, counts, 0).to_vector<std::int64_t>(), DType::Int64);
  launch({"nonzero", "tensor_nonzero"}, warp_each(counts.size()), out, counts, mask, count_of(mask), chunk);
  return out;
}

void SimtEngine::run_scatter_add(const TensorData& out, const TensorData& values, const TensorData& indices) {
  const unsigned warps_per_row = divided_up(out.size(1), kWarpSize);
  launch(typed("gather", "tensor_scatter_add", out), warp_each(indices.size() * warps_per_row), out, values, indices,
         count_of(indices), columns_of(out), divisor(warps_per_row));
}

TensorData SimtEngine::softmax(const TensorData& x, double scale, bool causal) {
  TensorData y = empty(x.shape(), x.dtype());
  with_float_type(x.dtype(), [&]<class T>(T) {
    launch(typed("rows", "tensor_softmax", x), warp_each(rows_of(x)), y, x, rows_of(x), columns_of(x),
           divisor(causal ? x.size(-2) : 1), static_cast<T>(scale));
  });
  return y;
}

TensorData SimtEngine::softmax_back(const TensorData& y, const TensorData& dy, double scale) {
  TensorData dx = empty(y.shape(), y.dtype());
  with_float_type(y.dtype(), [&]<class T>(T) {
    launch(typed("rows", "tensor_softmax_back", y), warp_each(rows_of(y)), dx, y, dy, rows_of(y), columns_of(y),
           static_cast<T>(scale));
  });
  return dx;
}

Engine::RowLosses SimtEngine::cross_entropy(const TensorData& logits, const TensorData& labels) {
  const unsigned rows = rows_of(logits);
  RowLosses found{empty({rows, 1}, logits.dtype()), empty({rows, 1}, logits.dtype())};
  launch(typed("rows", "tensor_cross_entropy", logits), warp_each(rows), found.losses, found.log_sums, logits, labels,
         rows, columns_of(logits));
  return found;
}

TensorData SimtEngine::cross_entropy_back(const TensorData& logits, const TensorData& labels,
                                          const TensorData& log_sums, const TensorData& grad) {
  TensorData dx = empty(logits.shape(), logits.dtype());
  with_float_type(dx.dtype(), [&]<class T>(T) {
    launch(typed("rows", "tensor_cross_entropy_back", dx), thread_each(dx.size()), dx, logits, labels, log_sums, grad,
           count_of(dx), divisor(dx.size(1)), static_cast<T>(1.0 / rows_of(dx)));
  });
  return dx;
}

Engine::Normalised SimtEngine::layer_norm(const TensorData& x, const TensorData& weight, const TensorData& bias,
                                          double eps) {
  Normalised found{empty(x.shape(), x.dtype()), empty(x.shape(), x.dtype()),
                   empty(with_length(x.shape(), -1, 1), x.dtype())};
  with_float_type(x.dtype(), [&]<class T>(T) {
    launch(typed("rows", "tensor_layer_norm", x), warp_each(rows_of(x)), found.y, found.unit, found.scale, x, weight,
           bias, rows_of(x), columns_of(x), static_cast<T>(eps));
  });
  return found;
}

TensorData SimtEngine::layer_norm_back(const TensorData& dy, const TensorData& unit, const TensorData& scale,
                                       const TensorData& weight) {
  TensorData dx = empty(dy.shape(), dy.dtype());
  launch(typed("rows", "tensor_layer_norm_back", dx), warp_each(rows_of(dx)), dx, dy, unit, scale, weight, rows_of(dx),
         columns_of(dx));
  return dx;
}

TensorData SimtEngine::im2col(const TensorData& images, const Window& window) {
  TensorData columns = empty(
      planes_of(images, std::int64_t{window.height} * window.width, std::int64_t{window.out_height} * window.out_width),
      images.dtype());
  const kernels::PixelGrid grid = pixel_grid(planes_of(images, window.out_height, window.out_width), window);
  launch(typed("images", "tensor_im2col", images), thread_each(grid.count), columns, images, window, grid);
  return columns;
}

TensorData SimtEngine::col2im(const TensorData& columns, const Window& window) {
  TensorData images = empty(planes_of(columns, window.image_height, window.image_width), columns.dtype());
  launch(typed("images", "tensor_col2im", images), thread_each(images.size()), images, columns, window,
         pixel_grid(images.shape(), window));
  return images;
}

Engine::Pooled SimtEngine::max_pool(const TensorData& images, const Window& window) {
  const Shape shape = planes_of(images, window.out_height, window.out_width);
  Pooled pooled{empty(shape, images.dtype()), empty(shape, DType::Int64)};
  launch(typed("images", "tensor_max_pool", images), thread_each(pooled.y.size()), pooled.y, pooled.winners, images,
         window, pixel_grid(shape, window));
  return pooled;
}

TensorData SimtEngine::max_pool_back(const TensorData& dy, const TensorData& winners, const Window& window) {
  TensorData dx = empty(planes_of(dy, window.image_height, window.image_width), dy.dtype());
  launch(typed("images", "tensor_max_pool_back", dx), thread_each(dx.size()), dx, dy, winners, window,
         pixel_grid(dx.shape(), window));
  return dx;
}

Engine::AdamState SimtEngine::adam(const AdamState& before, const TensorData& grad,
                                   const kernels::AdamStep<double>& step) {
  const auto fresh = [&] { return empty(grad.shape(), grad.dtype()); };
  AdamState after{fresh(), fresh(), fresh()};
  const bool quads =
      (grad.size() | grad.offset() | before.value.offset() | before.exp_avg.offset() | before.exp_avg_sq.offset()) %
          4 ==
      0;
  const unsigned count = count_of(grad) / (quads ? 4 : 1);
  with_float_type(grad.dtype(), [&]<class T>(T) {
    const kernels::AdamStep<T> rounded{T(step.step_size), T(step.root_correction), T(step.rate1), T(step.rate2),
                                       T(step.eps),       T(step.weight_decay)};
    launch(typed("adam", quads ? "tensor_adam_vectorised" : "tensor_adam", grad), thread_each(count), after.value,
           after.exp_avg, after.exp_avg_sq, adam_arrays<T>(before), grad, count, rounded);
  });
  return after;
}

}  // namespace warpglass
