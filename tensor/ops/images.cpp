// Convolution and pooling.
#include <climits>

#include "simt/base/error.h"
#include "tensor/autograd/graph.h"
#include "tensor/storage/shape.h"

namespace warpglass {
namespace {

using kernels::Window;

Window window_over(std::string_view op, const Tensor& x, std::int64_t height, std::int64_t width, int stride,
                   int padding) {
  if (x.rank() != 4 || x.size(2) == 0 || x.size(3) == 0) {
    fail(ErrorKind::Input, "{}: images have shape (batch, channels, height, width), not {}", op, to_string(x.shape()));
  }
  if (stride < 1 || padding < 0) {
    fail(ErrorKind::Input, "{}: needs a stride of 1 or more and padding of 0 or more, not {} and {}", op, stride,
         padding);
  }
  const std::int64_t padded_height = x.size(2) + 2 * std::int64_t{padding};
  const std::int64_t padded_width = x.size(3) + 2 * std::int64_t{padding};
  if (height < 1 || width < 1 || height > padded_height || width > padded_width) {
    fail(ErrorKind::Input, "{}: a {} x {} window does not fit images of shape {} with padding {}", op, height, width,
         to_string(x.shape()), padding);
  }
  if (padded_height > INT_MAX / padded_width) fail(ErrorKind::Limit, "{}: an image has 2^31 pixels or more", op);
  const auto narrow = [](std::int64_t value) { return static_cast<int>(value); };
  return {narrow(x.size(2)),
          narrow(x.size(3)),
          narrow(height),
          narrow(width),
          stride,
          padding,
          narrow((padded_height - height) / stride + 1),
          narrow((padded_width - width) / stride + 1)};
}

Shape pooled_shape(const Tensor& x, const Window& window) {
  return {x.size(0), x.size(1), window.out_height, window.out_width};
}

/// Each window as a column: (batch, channels, places in a window, windows).
Tensor windows_of(const Tensor& x, const Window& window) {
  if (x.size() == 0) {
    return x.reshape({x.size(0), x.size(1), std::int64_t{window.height} * window.width,
                      std::int64_t{window.out_height} * window.out_width});
  }
  const auto back = [window](const Tensor& dy) {
    return beside(dy, engine_of(dy).col2im(dy.contiguous().data(), window));
  };
  return record("im2col", beside(x, engine_of(x).im2col(engine_of(x).contiguous(x.data()), window)), {{x, back}});
}

/// For integers and bools, which have no kernel of their own and need no gradient.
Tensor windows_max(const Tensor& x, const Window& window) {
  const Strides& strides = x.data().strides();
  const TensorData windows(
      x.data().storage(), joined(pooled_shape(x, window), {window.height, window.width}),
      {strides[0], strides[1], strides[2] * window.stride, strides[3] * window.stride, strides[2], strides[3]},
      x.data().offset());
  return derived(windows, {x}).max(-1, false).max(-1, false);
}

}  // namespace

// With the windows laid out as columns, a convolution is a matmul, and so are its gradients.
Tensor conv2d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias, int stride, int padding) {
  check_same_backend("conv2d", x, weight);
  if (weight.rank() != 4 || (x.rank() == 4 && x.size(1) != weight.size(1))) {
    fail(ErrorKind::Input, "conv2d: filters of shape {} do not fit images of shape {}", to_string(weight.shape()),
         to_string(x.shape()));
  }
  const std::int64_t filters = weight.size(0);
  if (bias && bias->shape() != Shape{filters}) {
    fail(ErrorKind::Input, "conv2d: a bias of shape {} does not fit filters of shape {}", to_string(bias->shape()),
         to_string(weight.shape()));
  }
  const Window window = window_over("conv2d", x, weight.size(2), weight.size(3), stride, padding);
  const OpScope scope("conv2d");
  const Tensor columns = windows_of(is_floating(x.dtype()) ? x : x.to(fraction_type({x, weight})), window);
  const std::int64_t depth = columns.size(1) * columns.size(2);
  Tensor y = matmul(weight.reshape({filters, depth}), columns.view({x.size(0), depth, columns.size(3)}));
  if (bias) y = y + bias->reshape({filters, 1});
  return y.view({x.size(0), filters, window.out_height, window.out_width});
}

Tensor max_pool2d(const Tensor& x, int size, std::optional<int> stride) {
  const Window window = window_over("max_pool2d", x, size, size, stride.value_or(size), 0);
  const OpScope scope("max_pool2d");
  if (!is_floating(x.dtype())) return windows_max(x, window);
  if (x.size() == 0) return x.reshape(pooled_shape(x, window));
  const Engine::Pooled pooled = engine_of(x).max_pool(engine_of(x).contiguous(x.data()), window);
  const auto back = [window, winners = pooled.winners](const Tensor& dy) {
    return beside(dy, engine_of(dy).max_pool_back(dy.contiguous().data(), winners, window));
  };
  return record("max_pool2d", beside(x, pooled.y), {{x, back}});
}

Tensor avg_pool2d(const Tensor& x, int size, std::optional<int> stride) {
  const Window window = window_over("avg_pool2d", x, size, size, stride.value_or(size), 0);
  const OpScope scope("avg_pool2d");
  return windows_of(as_floating(x), window).mean(2).view(pooled_shape(x, window));
}

}  // namespace warpglass
