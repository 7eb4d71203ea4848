// The launches of a convolution and of its two gradients, which kernels/convolution_plan.h plans.
#include "kernels/convolution_plan.h"
#include "tensor/device/products.h"

namespace warpglass {
namespace {

using kernels::Window;

kernels::Images<2> images_of(const TensorData& x) {
  kernels::Images<2> images{device_pointer<void>(x), {}, {}};
  std::ranges::copy(x.shape(), images.sizes.begin());
  std::ranges::copy(x.strides(), images.strides.begin());
  return images;
}

kernels::Convolution<2> convolution_of(const TensorData& images, const TensorData& filters, const TensorData& results,
                                       const Window& window) {
  const kernels::Slide slide{window.stride, window.padding};
  return {images_of(images), images_of(filters), images_of(results), {slide, slide}};
}

void launch_implicit(SimtEngine& gpu, const TensorData& out, const kernels::ImplicitProduct<2>& product,
                     const Fusion& fusion = {}) {
  const DType dtype = out.dtype();
  const kernels::ProductKernel kernel = convolution_kernel(product, size_of(dtype), gpu.uses_tensor_cores(dtype));
  with_wide_type<DTypeKind::Floating>(widened(dtype), [&]<class Sum>(Sum) {
    launch_product(gpu, id_of(kernel, dtype), {kernel.cut.tile.threads()}, product.plan<Sum>(kernel.cut), out,
                   product.left, product.right, fusion);
  });
}

}  // namespace

TensorData convolve(SimtEngine& gpu, const TensorData& given_images, const TensorData& filters,
                    const std::optional<TensorData>& bias, const Window& window) {
  const TensorData images = gpu.contiguous(given_images);
  TensorData out = gpu.empty({images.size(0), filters.size(0), window.out_height, window.out_width}, images.dtype());
  launch_implicit(gpu, out, convolution_of(images, filters, out, window).for_results(),
                  {.bias = bias, .bias_by_row = true});
  return out;
}

TensorData convolve_for_images(SimtEngine& gpu, const TensorData& given_dy, const TensorData& filters,
                               const Window& window) {
  const TensorData dy = gpu.contiguous(given_dy);
  const Shape shape{dy.size(0), filters.size(1), window.image_height, window.image_width};
  const bool has_gaps = window.stride > std::min(window.height, window.width);
  TensorData dx = has_gaps ? gpu.full(shape, 0, dy.dtype()) : gpu.empty(shape, dy.dtype());
  for (const auto& [sweeps, product] : convolution_of(dx, filters, dy, window).for_images()) {
    const TensorData pixels = dx.slice(2, sweeps[0].first, window.image_height, window.stride)
                                  .slice(3, sweeps[1].first, window.image_width, window.stride);
    const TensorData out = window.stride == 1 ? dx : gpu.empty(pixels.shape(), dy.dtype());
    launch_implicit(gpu, out, product);
    if (window.stride > 1) gpu.copy(pixels, out);
  }
  return dx;
}

TensorData convolve_for_filters(SimtEngine& gpu, const TensorData& given_dy, const TensorData& given_images,
                                const Window& window) {
  const TensorData dy = gpu.contiguous(given_dy);
  const TensorData images = gpu.contiguous(given_images);
  TensorData out = gpu.empty({dy.size(1), images.size(1), window.height, window.width}, dy.dtype());
  launch_implicit(gpu, out, convolution_of(images, out, dy, window).for_filters());
  return out;
}

}  // namespace warpglass
