// The tiles of the register-tiled matmul, and which of them suits a product. The tensor library and cuBLAS both ask
// here.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

// X(T, the fields of a MatmulTile). Models train in float32, so it has tiles for every shape.
// clang-format off
#define WARPGLASS_GENERAL_TILE(X, T) \
  X(T,  32, 32, 4, 4,  720,   8)
#define WARPGLASS_FLOAT32_TILES(X)       \
  X(float,  16, 64, 4, 4,  750,   8)     \
  X(float,  64, 16, 4, 4,  750,   8)     \
  X(float,  64, 64, 8, 4, 2520,  24)     \
  X(float, 128, 64, 8, 8, 4750, 3 * kEnoughBlocks)
// clang-format on

namespace warpglass::kernels {

/// Work is cut finer while it makes fewer blocks than this. It is the same on every device, and so therefore is the
/// order of every sum: changing the device changes the time of a run, and no bit of its results.
inline constexpr std::int64_t kEnoughBlocks = 128;

struct MatmulSizes {
  std::int64_t matrices, rows, columns, depth;
};

/// The part of the result that one block computes.
struct MatmulTile {
  int height, width;
  int thread_rows = 1, thread_columns = 1;  ///< The part of that which one thread keeps in registers.
  int cost = 0;                             ///< Roughly the warp instructions of a block for each 16 steps of depth.
  std::int64_t fewest_blocks = 0;           ///< With fewer, a smaller tile on more SMs is done sooner.

  [[nodiscard]] unsigned threads() const { return height / thread_rows * (width / thread_columns); }
  [[nodiscard]] std::int64_t count_in(const MatmulSizes& sizes) const {
    return sizes.matrices * ((sizes.rows + height - 1) / height) * ((sizes.columns + width - 1) / width);
  }
};

#define WARPGLASS_TILE(T, ...) MatmulTile{__VA_ARGS__},
inline constexpr std::array kRegisterTiles{WARPGLASS_GENERAL_TILE(WARPGLASS_TILE, )
                                               WARPGLASS_FLOAT32_TILES(WARPGLASS_TILE)};
#undef WARPGLASS_TILE

/// How much of the depth each block takes: all of it, unless that leaves too few blocks and there is enough to share.
inline std::int64_t slice_depth(std::int64_t tiles, std::int64_t depth) {
  constexpr std::int64_t kPanelDepth = 16;
  constexpr std::int64_t kShortestSlice = 96;
  const std::int64_t slices = std::min(kEnoughBlocks / tiles, depth / kShortestSlice);
  return slices < 2 ? depth : (depth + slices * kPanelDepth - 1) / (slices * kPanelDepth) * kPanelDepth;
}

/// Without slices of the depth, the tiles alone must make enough blocks.
enum class Slicing { Allowed, Never };

/// The tile that wastes the least on overhead and on what hangs over the edges, of those that make enough blocks.
/// It is `best` if none is cheaper.
inline MatmulTile cheapest_tile(const MatmulSizes& sizes, bool is_float32, Slicing slicing,
                                MatmulTile best = kRegisterTiles[0]) {
  for (std::size_t i = 0; i < (is_float32 ? kRegisterTiles.size() : 1); ++i) {
    const MatmulTile& tile = kRegisterTiles[i];
    const std::int64_t tiles = tile.count_in(sizes);
    const std::int64_t slices = 1 + (sizes.depth - 1) / slice_depth(tiles, sizes.depth);
    const bool enough = slicing == Slicing::Allowed ? tiles * slices >= tile.fewest_blocks
                                                    : tiles >= std::max(tile.fewest_blocks, kEnoughBlocks);
    if (enough && tiles * tile.cost < best.count_in(sizes) * best.cost) best = tile;
  }
  return best;
}

}  // namespace warpglass::kernels
