// What the host tells the kernels that multiply matrices. "Across" is down the rows of the left side and along the
// columns of the right; "depth" is the dimension that they share.
#pragma once

#include "kernels/arguments.h"

namespace warpglass::kernels {

/// One side of a matmul. A transposed matrix is the same memory with the two strides swapped.
template <class T>
struct Factor {
  const T* data;
  unsigned across_stride;
  unsigned depth_stride;
  int along_depth;  ///< Which of the two strides is 1; all but the first two rungs need one to be.
  int aligned;      ///< That way it can be read 16 bytes at a time, and no such piece straddles an edge.
};

/// A pixel of an image with kRank dimensions, or a step from one pixel to another.
template <int kRank>
struct Place {
  int offset;
  int at[kRank];  ///< x, y, and z if there is one.
};

/// A row or a column of a matrix that is never stored. Its index counts the pixels of planes, row by row, or with
/// `planes_innermost` the planes of each pixel. A plane is a channel, or an image of the batch.
template <int kRank>
struct Axis {
  Divisor lengths[kRank];  ///< Of the index's coordinates, innermost first. That of the outermost is never needed.
  Divisor period;          ///< After so many indices, only the plane has changed.
  int strides[kRank + 1];
  int steps[kRank];  ///< How far x, y and z move in the image from one pixel to the next.
  int planes_innermost;
  Place<kRank> origin;
};

/// One side of a convolution. An element is at the sum of its places on the two axes, or is 0 if that is in the
/// padding.
template <class T, int kRank = 2>
struct ImplicitFactor {
  const T* data;
  Axis<kRank> across, depth;
  unsigned image_sizes[kRank];
  int along_depth;  ///< On which axis neighbours are near in memory.
};

/// What a block's index decides.
enum TileField { kTileRow, kTileColumn, kTileDepth, kTileLeft, kTileRight, kTileResult, kTileFields };

/// A batch of matmuls, cut into tiles, one for each block. With few tiles the depth is cut into slices too, so that
/// more SMs have work. That is called split-K: each slice has its own result, and a second launch adds them up.
struct Product {
  unsigned rows, columns, depth;
  unsigned slice_depth;
  Layout<kTileFields> tiles;  ///< Where each one starts, and where its three matrices do.
};

/// The results of split-K, and where their sums go.
struct Slices {
  unsigned count;
  unsigned size;  ///< Of each.
  Divisor rows, columns;
  unsigned matrix_stride;
};

inline constexpr int kSliceWarps = 8;

enum class Activate { None, Relu, Gelu, GeluTanh };

/// How a finished sum becomes a result: activation(alpha sum + beta addend + bias). Done here, while the sum is still
/// on the chip, none of that costs a trip through memory. The arrays have the type of the result.
template <class Sum>
struct Epilogue {
  unsigned row_stride;
  int keeps_sums = 0;  ///< 16-bit factors give a float32 result.
  int quads = 0;       ///< Every array can be read or written four columns at a time.
  int bias_by_row = 0;
  Activate activation = Activate::None;
  Sum alpha = 1, beta = 0;
  const Sum* alpha_on_device = nullptr;  ///< If given, these two replace the numbers.
  const Sum* beta_on_device = nullptr;
  const void* addend = nullptr;  ///< Laid out as the result, which it may be.
  const void* bias = nullptr;
  void* before_activation = nullptr;  ///< Likewise laid out. The activation's gradient needs it.
};

}  // namespace warpglass::kernels
