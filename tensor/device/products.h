// Launches of the kernels that multiply matrices: matmuls, and convolutions as implicit GEMMs. Their operands are of
// one type, and not empty.
#pragma once

#include "tensor/device/simt_engine.h"

namespace warpglass {

/// What a product's kernel does to its result before storing it.
struct Fusion {
  std::optional<TensorData> bias{};
  bool bias_by_row = false;
  kernels::Activate activation = kernels::Activate::None;
  std::optional<TensorData> before_activation{};  ///< Room for those values, shaped as the result.
};

/// `out` is contiguous, and the batches of `a` and `b` are already broadcast.
void multiply(SimtEngine& gpu, const TensorData& out, const TensorData& a, const TensorData& b, Fusion fusion = {});

TensorData convolve(SimtEngine& gpu, const TensorData& images, const TensorData& filters,
                    const std::optional<TensorData>& bias, const kernels::Window& window);
// Its two gradients, from that of its result.
TensorData convolve_for_images(SimtEngine& gpu, const TensorData& dy, const TensorData& filters,
                               const kernels::Window& window);
TensorData convolve_for_filters(SimtEngine& gpu, const TensorData& dy, const TensorData& images,
                                const kernels::Window& window);

inline KernelId id_of(const kernels::ProductKernel& kernel, DType dtype) {
  return {kernel.file, kernel.name, {dtype, kernel.shape}};
}

/// The plan's one or two launches. `out` is a dense batch of its matrices.
template <class Sum, class Side>
void launch_product(SimtEngine& gpu, const KernelId& kernel, simt::Dim3 block, const kernels::MatmulPlan<Sum>& plan,
                    const TensorData& out, const Side& a, const Side& b, Fusion fusion) {
  if (fusion.bias && !(fusion.bias->is_contiguous() && fusion.bias->offset() % 4 == 0))
    fusion.bias = gpu.clone(*fusion.bias);
  const auto address = [](const std::optional<TensorData>& x) { return x ? device_pointer<void>(*x) : nullptr; };
  const kernels::Epilogue<Sum> epilogue{.row_stride = plan.product.columns,
                                        .quads = plan.product.columns % 4 == 0,
                                        .bias_by_row = fusion.bias_by_row,
                                        .activation = fusion.activation,
                                        .bias = address(fusion.bias),
                                        .before_activation = address(fusion.before_activation)};
  if (!plan.is_sliced()) return gpu.launch(kernel, {{plan.blocks()}, block}, out, a, b, plan.product, epilogue);
  const TensorData slices = gpu.empty({plan.slices.count, plan.slices.size}, kDTypeOf<Sum>);
  gpu.launch(kernel, {{plan.blocks()}, block}, slices, a, b, plan.product, plan.to_slices);
  const auto [blocks, width, height] = plan.adders(epilogue);
  gpu.launch({"matmul", "tensor_matmul_add_slices", {out.dtype()}}, {{blocks}, {width, height}}, out, slices,
             plan.slices, epilogue);
}

}  // namespace warpglass
