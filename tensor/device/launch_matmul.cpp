#include <algorithm>
#include <climits>

#include "simt/base/error.h"
#include "tensor/device/simt_engine.h"

namespace warpglass {
namespace {

constexpr std::int64_t kPanelDepth = 16;

struct MatmulSizes {
  std::int64_t matrices, rows, columns, depth;
};

/// One of the kernels of kernels/matmul*.cu, and the part of the result that each of its blocks computes.
struct MatmulKernel {
  std::string_view name;
  std::string_view template_tail;
  int height, width;
  simt::Dim3 block;
  int cost = 0;                    ///< Roughly the warp instructions of a block for each 16 steps of depth.
  std::int64_t fewest_blocks = 0;  ///< With fewer, a smaller tile on more SMs is done sooner.
  std::string_view file = "matmul";

  [[nodiscard]] std::int64_t tiles(const MatmulSizes& sizes) const {
    return sizes.matrices * divided_up(sizes.rows, height) * divided_up(sizes.columns, width);
  }
};

constexpr MatmulKernel kNaive{"naive", "", 16, 16, {16, 16}};
constexpr MatmulKernel kTiled{"tiled", "", 16, 16, {16, 16}, 450};
constexpr MatmulKernel kVectorByRows{"vector_by_rows", "", 1, 256, {64}};
constexpr MatmulKernel kVectorByColumns{"vector_by_columns", "", 1, 8, {kWarpSize, 2}};
constexpr MatmulKernel kTensorCore{"tensor_core", "", 64, 64, {128}, 0, 0, "matmul_tensor_core"};
/// Only the first is compiled for float64.
constexpr std::array kRegisterTiled{
    MatmulKernel{"register_tiled", ", 32, 32, 4, 4", 32, 32, {64}, 720, 8},
    MatmulKernel{"register_tiled", ", 16, 64, 4, 4", 16, 64, {64}, 750, 8},
    MatmulKernel{"register_tiled", ", 64, 16, 4, 4", 64, 16, {64}, 750, 8},
    MatmulKernel{"register_tiled", ", 64, 64, 8, 4", 64, 64, {128}, 2520, 24},
    MatmulKernel{"register_tiled", ", 128, 64, 8, 8", 128, 64, {128}, 4750, 3 * kEnoughBlocks},
};

/// How much of the depth each block takes: all of it, unless that leaves too few blocks and there is enough to share.
std::int64_t slice_depth(std::int64_t tiles, std::int64_t depth) {
  constexpr std::int64_t kShortestSlice = 96;
  const std::int64_t slices = std::min(kEnoughBlocks / tiles, depth / kShortestSlice);
  return slices < 2 ? depth : divided_up(divided_up(depth, slices), kPanelDepth) * kPanelDepth;
}

/// The tile that wastes the least on overhead and on what hangs over the edges, of those that make enough blocks.
MatmulKernel cheapest_tiling(const MatmulSizes& sizes, DType dtype, bool registers_only) {
  MatmulKernel best = registers_only ? kRegisterTiled[0] : kTiled;
  const std::size_t compiled = dtype == DType::Float32 ? kRegisterTiled.size() : 1;
  for (const MatmulKernel& kernel : std::span(kRegisterTiled).first(compiled)) {
    const std::int64_t tiles = kernel.tiles(sizes);
    const std::int64_t blocks = tiles * divided_up(sizes.depth, slice_depth(tiles, sizes.depth));
    if (blocks >= kernel.fewest_blocks && tiles * kernel.cost < best.tiles(sizes) * best.cost) best = kernel;
  }
  return best;
}

bool dense_along(const TensorData& x, int dim) { return x.strides()[dim] == 1 || x.size(dim) == 1; }
bool has_dense_lines(const TensorData& x) { return dense_along(x, x.rank() - 1) || dense_along(x, x.rank() - 2); }

/// `across` and `depth` are the last two dimensions of `x`, in either order.
template <class T>
kernels::Factor<T> factor_of(const TensorData& x, int across, int depth) {
  const bool along_depth = x.size(depth) > 1 ? x.strides()[depth] == 1 : !dense_along(x, across);
  const int dense = along_depth ? depth : across;
  return {device_pointer<T>(x), narrow(x.strides()[across]), narrow(x.strides()[depth]), along_depth,
          lines_start_on_quads(x, dense) && x.size(dense) % 4 == 0};
}

template <class T>
MatmulKernel choose_matmul(std::string_view variant, const MatmulSizes& sizes, const kernels::Factor<T>& a,
                           const kernels::Factor<T>& b) {
  if (variant == "naive") return kNaive;
  if (variant == "tiled" || std::is_integral_v<T>) return kTiled;
  if (variant == "tensor-core" && std::is_same_v<T, float>) return kTensorCore;
  if (variant.empty() && sizes.rows == 1 && b.quads) {
    if (!b.along_depth) return kVectorByRows;
    if (a.quads && a.along_depth) return kVectorByColumns;
  }
  return cheapest_tiling(sizes, kDTypeOf<T>, !variant.empty());
}

Walk<2> batch_walk(const TensorData& a, const TensorData& b) {
  return collapse<2>({leading(a.shape(), 2), {leading(a.strides(), 2), leading(b.strides(), 2)}});
}

}  // namespace

void SimtEngine::run_matmul(const TensorData& out, const TensorData& given_a, const TensorData& given_b) {
  if (given_a.size(-1) > INT_MAX)
    fail(ErrorKind::Limit, "a matmul on simt has a depth below 2^31, not {}", given_a.size(-1));
  if (own_kernel("matmul", out.dtype()) != nullptr) return own_matmul(out, given_a, given_b);
  // As cuBLAS does, the kernels want each matrix stored by rows or by columns.
  TensorData a = has_dense_lines(given_a) ? given_a : dense_matrices(given_a);
  TensorData b = has_dense_lines(given_b) ? given_b : dense_matrices(given_b);
  if (batch_walk(a, b).shape.size() > kernels::kMaxRank) {
    a = contiguous(a);
    b = contiguous(b);
  }

  const Walk<2> batch = batch_walk(a, b);
  const MatmulSizes sizes{element_count(batch.shape), a.size(-2), b.size(-1), a.size(-1)};
  with_number_type(out.dtype(), [&]<class T>(T) {
    const int last = out.rank() - 1;
    const kernels::Factor<T> left = factor_of<T>(a, last - 1, last);
    const kernels::Factor<T> right = factor_of<T>(b, last, last - 1);
    const MatmulKernel kernel = choose_matmul(variant("matmul"), sizes, left, right);
    // The first two rungs of the ladder stay as a textbook has them.
    const bool plain = variant("matmul") == "naive" || variant("matmul") == "tiled";
    const std::int64_t depth_each = plain ? sizes.depth : slice_depth(kernel.tiles(sizes), sizes.depth);
    const unsigned slices = divided_up(sizes.depth, depth_each);
    const kernels::Product product{.rows = narrow(sizes.rows),
                                   .columns = narrow(sizes.columns),
                                   .depth = narrow(sizes.depth),
                                   .slice_depth = narrow(depth_each),
                                   .column_tiles = divisor(divided_up(sizes.columns, kernel.width)),
                                   .row_tiles = divisor(divided_up(sizes.rows, kernel.height)),
                                   .matrices = divisor(sizes.matrices),
                                   .batch = layout_of(batch)};
    const TensorData result = slices == 1 ? out : empty({slices, out.size()}, out.dtype());
    launch({kernel.file, fmt::format("tensor_matmul_{}<{}{}>", kernel.name, c_type(out.dtype()), kernel.template_tail)},
           {{narrow(kernel.tiles(sizes) * slices)}, kernel.block}, result, left, right, product);
    // This pass is part of the matmul, so the choice of a reduce variant leaves it alone.
    if (slices > 1) reduce_with({}, ReduceOp::Sum, out, result, 0);
  });
}

}  // namespace warpglass
