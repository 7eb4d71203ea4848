// Launches the products that kernels/matmul_plan.h and kernels/convolution_plan.h have planned.
#pragma once

#include "kernels/libraries/library.cuh"
#include "kernels/matmul_plan.h"

namespace library {

/// The host stub of this library's kernel `name<type>`, or `name<type, shape>`.
[[gnu::visibility("hidden")]] const void* stub_named(std::string_view name, cudaDataType type,
                                                     const std::string& shape = "");

inline const void* stub_of(const warpglass::kernels::ProductKernel& kernel, cudaDataType type) {
  return stub_named(kernel.name, type, kernel.shape);
}

/// The plan's one or two launches, for factors of this type.
template <class Sum, class Side>
void launch_product(const warpglass::kernels::ProductKernel& kernel, cudaDataType type,
                    const warpglass::kernels::MatmulPlan<Sum>& plan, void* out, const Side& left, const Side& right,
                    const warpglass::kernels::Epilogue<Sum>& epilogue, cudaStream_t stream) {
  const auto launch_tiles = [&](void* to, const auto& how) {
    launch_stub(stub_of(kernel, type), plan.blocks(), kernel.cut.tile.threads(), stream, to, left, right, plan.product,
                how);
  };
  if (!plan.is_sliced()) return launch_tiles(out, epilogue);
  const Scratch<Sum> slices(size_t{plan.slices.count} * plan.slices.size, stream);
  launch_tiles(slices.get(), plan.to_slices);
  const auto [blocks, width, height] = plan.adders(epilogue);
  launch_stub(stub_named("tensor_matmul_add_slices", type), blocks, dim3(width, height), stream, out, slices.get(),
              plan.slices, epilogue);
}

}  // namespace library
