// The tiles that products are compiled for, and how a product is cut into them. The tensor library, cuBLAS and cuDNN
// all plan here.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "kernels/matmul_arguments.h"

// X(T, the fields of a MatmulTile). Models train in float32, so it has tiles for every shape.
// clang-format off
#define WARPGLASS_GENERAL_TILE(X, T) \
  X(T,      32,  32,  4, 4,  720,   8)
#define WARPGLASS_FLOAT32_TILES(X)       \
  X(float,  16,  64,  4, 4,  750,   8)   \
  X(float,  64,  16,  4, 4,  750,   8)   \
  X(float,  64,  64,  8, 4, 2560,  24)   \
  X(float, 128,  64,  8, 8, 4750, 3 * kEnoughBlocks) \
  X(float, 128, 128, 16, 8, 8900, 6 * kEnoughBlocks)
#define WARPGLASS_TENSOR_CORE_TILES(X, T) \
  X(T,      64,  64,  4, 8,  260,   0)   \
  X(T,     128, 128, 8, 16,  700, 3 * kEnoughBlocks / 4)
#define WARPGLASS_GENERAL_CONVOLUTION_TILE(X, T) \
  X(T,      32,  64,  4, 4, 1700,   0)
#define WARPGLASS_FLOAT32_CONVOLUTION_TILES(X) \
  X(float,  16,  32,  1, 4,  750,   0)   \
  X(float,  16, 128,  4, 4, 1900,   0)   \
  X(float,  64,  64,  8, 4, 2900,  24)
#define WARPGLASS_TENSOR_CORE_CONVOLUTION_TILES(X, T) \
  X(T,      16,  64,  2, 4,  500,   0)   \
  X(T,      32,  64,  2, 8,  600,   0)   \
  X(T,      64,  64,  4, 8,  800,  24)
// clang-format on

namespace warpglass::kernels {

/// Work is cut finer while it makes fewer blocks than this. It is the same on every device, and so therefore is the
/// order of every sum: changing the device changes the time of a run, and no bit of its results.
inline constexpr std::int64_t kEnoughBlocks = 128;

constexpr std::int64_t pieces_in(std::int64_t length, std::int64_t each) { return (length + each - 1) / each; }

struct MatmulSizes {
  std::int64_t matrices, rows, columns, depth;
};

/// The part of the result that one block computes.
struct MatmulTile {
  int height, width;
  int thread_rows = 1, thread_columns = 1;  ///< The part of that which one thread keeps in registers.
  int cost = 0;                             ///< Of 16 steps of depth, in warp instructions or half cycles of an SM.
  std::int64_t fewest_blocks = 0;           ///< With fewer, a smaller tile on more SMs is done sooner.

  [[nodiscard]] unsigned threads() const { return height / thread_rows * (width / thread_columns); }
  [[nodiscard]] std::int64_t count_in(const MatmulSizes& sizes) const {
    return sizes.matrices * pieces_in(sizes.rows, height) * pieces_in(sizes.columns, width);
  }
};

// The first of each list is compiled for float64 too, if any is.
#define WARPGLASS_TILE(T, ...) MatmulTile{__VA_ARGS__},
// clang-format off
inline constexpr std::array kRegisterTiles{WARPGLASS_GENERAL_TILE(WARPGLASS_TILE, ) WARPGLASS_FLOAT32_TILES(WARPGLASS_TILE)};
inline constexpr std::array kTensorCoreTiles{WARPGLASS_TENSOR_CORE_TILES(WARPGLASS_TILE, )};
inline constexpr std::array kConvolutionTiles{
    WARPGLASS_GENERAL_CONVOLUTION_TILE(WARPGLASS_TILE, ) WARPGLASS_FLOAT32_CONVOLUTION_TILES(WARPGLASS_TILE)};
inline constexpr std::array kTensorCoreConvolutionTiles{WARPGLASS_TENSOR_CORE_CONVOLUTION_TILES(WARPGLASS_TILE, )};
// clang-format on
#undef WARPGLASS_TILE

/// How much of the depth each block takes: all of it, unless that leaves too few blocks and there is enough to share.
/// A slice is a multiple of `unit`, which keeps its start aligned.
inline std::int64_t slice_depth(std::int64_t tiles, std::int64_t depth, std::int64_t unit = 16,
                                std::int64_t blocks = kEnoughBlocks) {
  constexpr std::int64_t kShortestSlice = 96;
  const std::int64_t slices = std::min(blocks / tiles, depth / kShortestSlice);
  return slices < 2 ? depth : pieces_in(depth, slices * unit) * unit;
}

/// The tile that wastes the least on overhead and on what hangs over the edges, of those that make enough blocks.
/// It is `best` if none is cheaper.
template <class Tiles>
MatmulTile cheapest_tile(const MatmulSizes& sizes, const Tiles& tiles, MatmulTile best) {
  for (const MatmulTile& tile : tiles) {
    const std::int64_t count = tile.count_in(sizes);
    const std::int64_t blocks = count * pieces_in(sizes.depth, slice_depth(count, sizes.depth));
    if (blocks >= tile.fewest_blocks && count * tile.cost < best.count_in(sizes) * best.cost) best = tile;
  }
  return best;
}

struct MatmulCut {
  MatmulTile tile;
  std::int64_t depth_each;
};

/// Roughly, on a GPU like the A100. A launch lasts as long as its busiest SM, so a last tier of few blocks costs as
/// much as a full one.
inline double expected_cycles(const MatmulSizes& sizes, const MatmulCut& cut) {
  constexpr std::int64_t kSms = 108;
  constexpr double kLoneBlock = 1.3;  // It has no other to hide its waits.
  constexpr double kStart = 1000, kResultsPerCycle = 8, kLaunch = 3500, kSumsPerCycle = 300;
  const std::int64_t slices = pieces_in(sizes.depth, cut.depth_each);
  const auto tiers = static_cast<double>(pieces_in(cut.tile.count_in(sizes) * slices, kSms));
  const double block = kStart + static_cast<double>(pieces_in(cut.depth_each, 16)) * cut.tile.cost / 2 +
                       cut.tile.height * cut.tile.width / kResultsPerCycle;
  const auto sums = static_cast<double>(slices * sizes.matrices * sizes.rows * sizes.columns);
  return std::max(tiers, kLoneBlock) * block + (slices > 1 ? kLaunch + sums / kSumsPerCycle : 0);
}

/// A small product is cut into enough blocks, and a large one into full tiers. `fallback` is for the smallest.
template <class Tiles>
MatmulCut cut_matmul(const MatmulSizes& sizes, const Tiles& tiles, const MatmulTile& fallback, bool may_slice = true) {
  constexpr std::int64_t kLarge = 1 << 28, kLargeSide = 64, kMostSums = 1 << 24, kMostSlices = 16;
  const MatmulTile cheapest = cheapest_tile(sizes, tiles, fallback);
  MatmulCut best{cheapest, may_slice ? slice_depth(cheapest.count_in(sizes), sizes.depth) : sizes.depth};
  const std::int64_t results = sizes.matrices * sizes.rows * sizes.columns;
  if (results < kLarge / sizes.depth || std::min(sizes.rows, sizes.columns) < kLargeSide) return best;
  const std::int64_t most_slices = may_slice ? std::clamp<std::int64_t>(kMostSums / results, 1, kMostSlices) : 1;
  for (const MatmulTile& tile : tiles) {
    if (std::min(tile.height, tile.width) < kLargeSide) continue;
    for (std::int64_t slices = 1; slices <= most_slices; ++slices) {
      const MatmulCut cut{tile, slices == 1 ? sizes.depth : pieces_in(sizes.depth, 32 * slices) * 32};
      // A small tile would ask more of L2 than it can give.
      const bool is_small = std::min(best.tile.height, best.tile.width) < kLargeSide;
      if (is_small || expected_cycles(sizes, cut) < expected_cycles(sizes, best)) best = cut;
    }
  }
  return best;
}

/// A dimension of a batch: its length, and its strides in the two factors and the result.
struct BatchAxis {
  std::int64_t length = 1, left = 0, right = 0, result = 0;
};

/// The first is the innermost.
using Batch = std::array<BatchAxis, 2>;

/// Where a side of a matmul lies. Strides are in elements.
struct Strided {
  const void* data;
  std::int64_t across, depth;
};

/// The host never follows their pointers, so one type serves all.
struct Factors {
  Factors(const MatmulSizes& sizes, const Batch& batch, std::size_t element_bytes, const Strided& a, const Strided& b) {
    const std::int64_t piece = element_bytes == 2 ? 8 : 4;
    const auto factor_of = [&](const Strided& x, std::int64_t across, std::int64_t BatchAxis::* between) {
      const auto is_in_pieces = [&](std::int64_t length, std::int64_t stride) {
        return length == 1 || stride % piece == 0;
      };
      const bool along_depth = sizes.depth > 1 ? x.depth == 1 : x.across != 1 && across > 1;
      bool aligned = reinterpret_cast<std::uintptr_t>(x.data) % (piece * element_bytes) == 0 &&
                     (along_depth ? sizes.depth % piece == 0 && is_in_pieces(across, x.across)
                                  : across % piece == 0 && is_in_pieces(sizes.depth, x.depth));
      for (const BatchAxis& axis : batch) aligned &= is_in_pieces(axis.length, axis.*between);
      return Factor<void>{x.data, static_cast<unsigned>(x.across), static_cast<unsigned>(x.depth), along_depth,
                          aligned};
    };
    left = factor_of(a, sizes.rows, &BatchAxis::left);
    right = factor_of(b, sizes.columns, &BatchAxis::right);
  }

  Factor<void> left{}, right{};
};

/// The kernel `name<T, shape>` of kernels/`file`.cu, and how the product is cut up for it.
struct ProductKernel {
  std::string_view file, name;
  std::string shape;
  MatmulCut cut;
};

inline std::string block_shape(const MatmulTile& tile) {
  return std::to_string(tile.height) + ", " + std::to_string(tile.width);
}

inline std::string block_and_thread_shape(const MatmulTile& tile) {
  return block_shape(tile) + ", " + std::to_string(tile.thread_rows) + ", " + std::to_string(tile.thread_columns);
}

template <class Side>
std::string direction_of(const Side& side) {
  return side.along_depth != 0 ? "AlongDepth" : "Across";
}

inline ProductKernel tensor_core_matmul(const MatmulSizes& sizes, const Factors& factors, bool may_slice = true) {
  const MatmulCut cut = cut_matmul(sizes, kTensorCoreTiles, kTensorCoreTiles[0], may_slice);
  return {"matmul_tensor_core", "tensor_matmul_tensor_core",
          block_shape(cut.tile) + ", " + direction_of(factors.left) + ", " + direction_of(factors.right), cut};
}

inline ProductKernel register_tiled_matmul(const MatmulSizes& sizes, std::size_t element_bytes,
                                           const MatmulTile& fallback = kRegisterTiles[0], bool may_slice = true) {
  const MatmulCut cut = element_bytes == sizeof(float)
                            ? cut_matmul(sizes, kRegisterTiles, fallback, may_slice)
                            : cut_matmul(sizes, std::array{kRegisterTiles[0]}, fallback, may_slice);
  return {"matmul", "tensor_matmul_register_tiled", block_and_thread_shape(cut.tile), cut};
}

/// One launch, or two if the depth is sliced. Then the first takes scratch memory for its result, of `slices.count`
/// times `slices.size` sums, and `to_slices` for its epilogue; the second is tensor_matmul_add_slices.
template <class Sum>
struct MatmulPlan {
  /// Without `tiles_first`, neighbouring blocks take the same tile of different matrices.
  MatmulPlan(const MatmulTile& tile, const MatmulSizes& sizes, Batch batch, std::int64_t depth_each,
             bool tiles_first = true)
      : product{narrow(sizes.rows), narrow(sizes.columns), narrow(sizes.depth), narrow(depth_each), {}},
        slices{narrow(pieces_in(sizes.depth, depth_each)), narrow(sizes.matrices * sizes.rows * sizes.columns),
               Divisor(product.rows), Divisor(product.columns), narrow(batch[0].result)},
        to_slices{product.columns, 1, product.columns % 4 == 0} {
    if (is_sliced()) {
      batch[0].result = sizes.rows * sizes.columns;
      batch[1].result = batch[0].length * batch[0].result;
    }
    Dimension down{pieces_in(sizes.rows, tile.height), {tile.height}};
    Dimension along{pieces_in(sizes.columns, tile.width), {0, tile.width}};
    // The blocks that run together then share the fewest different strips, which L2 can hold.
    if (down.length < along.length) std::swap(down, along);
    const Dimension deep{slices.count, {0, 0, depth_each, 0, 0, slices.size}};
    if (tiles_first) {
      lay_out({along, down, dimension_of(batch[0]), dimension_of(batch[1]), deep});
    } else {
      lay_out({dimension_of(batch[0]), dimension_of(batch[1]), deep, along, down});
    }
  }

  [[nodiscard]] bool is_sliced() const { return slices.count > 1; }
  [[nodiscard]] unsigned blocks() const { return product.tiles.count; }

  struct Adders {
    unsigned blocks, width, height;
  };
  /// The grid of the second launch. A few slices take one thread, and many take one in each warp.
  [[nodiscard]] Adders adders(const Epilogue<Sum>& epilogue) const {
    const unsigned height = slices.count > kSliceWarps ? kSliceWarps : 1, width = height > 1 ? 32 : 128;
    return {narrow(pieces_in(slices.size / (epilogue.quads ? 4 : 1), width)), width, height};
  }

  Product product;
  Slices slices;
  Epilogue<Sum> to_slices;

 private:
  struct Dimension {
    std::int64_t length;
    std::array<std::int64_t, kTileFields> strides;
  };

  static unsigned narrow(std::int64_t value) { return static_cast<unsigned>(value); }
  static Dimension dimension_of(const BatchAxis& axis) {
    return {axis.length, {0, 0, 0, axis.left, axis.right, axis.result}};
  }

  /// Innermost first. A dimension is the outermost until another comes.
  void lay_out(std::initializer_list<Dimension> dimensions) {
    Layout<kTileFields>& tiles = product.tiles;
    tiles.count = 1;
    unsigned outer_length = 1;
    for (const Dimension& dimension : dimensions) {
      if (dimension.length == 1) continue;
      if (outer_length > 1) {
        std::copy_n(tiles.outer_stride, kTileFields, tiles.inner_stride[tiles.inner_rank]);
        tiles.inner_length[tiles.inner_rank++] = Divisor(outer_length);
      }
      std::transform(dimension.strides.begin(), dimension.strides.end(), tiles.outer_stride, narrow);
      tiles.count *= outer_length = narrow(dimension.length);
    }
  }
};

}  // namespace warpglass::kernels
