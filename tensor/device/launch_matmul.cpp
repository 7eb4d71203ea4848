#include <climits>

#include "simt/base/error.h"
#include "tensor/device/products.h"

namespace warpglass {
namespace {

using kernels::MatmulCut;
using kernels::MatmulSizes;
using kernels::MatmulTile;

/// One of the kernels of kernels/matmul*.cu, and the shape of its blocks.
struct MatmulKernel {
  KernelId id;
  MatmulCut cut;
  simt::Dim3 block;
};

bool dense_along(const TensorData& x, int dim) { return x.strides()[dim] == 1 || x.size(dim) == 1; }
bool has_dense_lines(const TensorData& x) { return dense_along(x, x.rank() - 1) || dense_along(x, x.rank() - 2); }

MatmulKernel choose_matmul(const SimtEngine& gpu, DType dtype, const MatmulSizes& sizes,
                           const kernels::Factors& factors) {
  const auto planned = [&](const kernels::ProductKernel& kernel) -> MatmulKernel {
    return {id_of(kernel, dtype), kernel.cut, {kernel.cut.tile.threads()}};
  };
  if (gpu.uses_tensor_cores(dtype)) return planned(tensor_core_matmul(sizes, factors));
  const auto& [a, b] = factors;
  constexpr MatmulTile kSquare{.height = 16, .width = 16, .cost = 450};
  const std::string_view variant = gpu.variant("matmul");
  const auto with_tile = [&](std::string_view name, const MatmulTile& tile, simt::Dim3 block) -> MatmulKernel {
    // The first two rungs of the ladder stay as a textbook has them.
    const std::int64_t depth_each =
        gpu.has_textbook_matmul() ? sizes.depth : kernels::slice_depth(tile.count_in(sizes), sizes.depth);
    return {{"matmul", name, {dtype}}, {tile, depth_each}, block};
  };
  if (variant == "naive") return with_tile("tensor_matmul_naive", kSquare, {16, 16});
  if (variant == "tiled" || !is_floating(dtype)) return with_tile("tensor_matmul_tiled", kSquare, {16, 16});
  if (variant.empty() && sizes.rows == 1 && b.aligned) {
    if (!b.along_depth) return with_tile("tensor_matmul_vector_by_rows", {1, 256}, {64});
    if (a.aligned && a.along_depth) return with_tile("tensor_matmul_vector_by_columns", {1, 8}, {kWarpSize, 2});
  }
  const kernels::ProductKernel kernel =
      register_tiled_matmul(sizes, size_of(dtype), variant.empty() ? kSquare : kernels::kRegisterTiles[0]);
  return kernel.cut.tile.thread_rows == 1 ? with_tile("tensor_matmul_tiled", kSquare, {16, 16}) : planned(kernel);
}

/// Nothing if more dimensions are left than a kernel walks.
std::optional<kernels::Batch> batch_of(const TensorData& out, const TensorData& a, const TensorData& b) {
  const Walk<3> walk = collapse<3>(
      {leading(out.shape(), 2), {leading(a.strides(), 2), leading(b.strides(), 2), leading(out.strides(), 2)}});
  kernels::Batch batch;
  if (walk.shape.size() > batch.size()) return std::nullopt;
  for (std::size_t dim = walk.shape.size(); dim-- > 0;)
    batch[walk.shape.size() - 1 - dim] = {walk.shape[dim], walk.strides[0][dim], walk.strides[1][dim],
                                          walk.strides[2][dim]};
  return batch;
}

}  // namespace

void multiply(SimtEngine& gpu, const TensorData& out, const TensorData& a, const TensorData& b, Fusion fusion) {
  if (a.size(-1) > INT_MAX) fail(ErrorKind::Limit, "a matmul on simt has a depth below 2^31, not {}", a.size(-1));
  // As cuBLAS does, the kernels want each matrix stored by rows or by columns.
  if (!has_dense_lines(a)) return multiply(gpu, out, gpu.dense_matrices(a), b, std::move(fusion));
  if (!has_dense_lines(b)) return multiply(gpu, out, a, gpu.dense_matrices(b), std::move(fusion));
  const std::optional<kernels::Batch> batch = batch_of(out, a, b);
  if (!batch) return multiply(gpu, out, gpu.contiguous(a), gpu.contiguous(b), std::move(fusion));

  const MatmulSizes sizes{element_count(leading(out.shape(), 2)), a.size(-2), b.size(-1), a.size(-1)};
  const int last = out.rank() - 1;
  const kernels::Factors factors(sizes, *batch, size_of(out.dtype()),
                                 {device_pointer<void>(a), a.strides()[last - 1], a.strides()[last]},
                                 {device_pointer<void>(b), b.strides()[last], b.strides()[last - 1]});
  const MatmulKernel kernel = choose_matmul(gpu, out.dtype(), sizes, factors);
  with_wide_type<DTypeKind::Integer>(widened(out.dtype()), [&]<class Sum>(Sum) {
    const kernels::MatmulPlan<Sum> plan(kernel.cut.tile, sizes, *batch, kernel.cut.depth_each);
    launch_product(gpu, kernel.id, kernel.block, plan, out, factors.left, factors.right, std::move(fusion));
  });
}

void SimtEngine::run_matmul(const TensorData& out, const TensorData& a, const TensorData& b) {
  own_kernel("matmul", out.dtype()) != nullptr ? own_matmul(out, a, b) : multiply(*this, out, a, b);
}

}  // namespace warpglass
