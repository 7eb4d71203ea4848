// The rung above matmul.cu's ladder: a warp multiplies 16 x 8 by 8 x 16 in one step. Tensor cores read only the first
// 10 bits of each factor's fraction (TF32), so results differ from the other kernels' in about the fourth digit.
#include <mma.h>

#include "kernels/matmul.cuh"

namespace wmma = nvcuda::wmma;

constexpr int kSide = 64;   // Of the block's tile. Each of four warps takes a quarter.
constexpr int kPatch = 16;  // The side of one product.
constexpr int kStep = 8;    // Its depth.
constexpr int kWarps = 4;
// A warp reads eight neighbours from each of four rows at once, so rows start eight banks apart.
constexpr int kPadding = 8;

using Mover = PanelMover<float, kSide, kWarps * kWarp, kPadding>;
using Sums = wmma::fragment<wmma::accumulator, kPatch, kPatch, kStep, float>;

// Left to themselves the tensor cores would cut the other bits off, which biases every product toward zero.
__device__ void round_and_store(Mover& mover, Mover::Panel& panel) {
  for (Quad<float>& quad : mover.held) {
    for (float& value : quad.at) value = wmma::__float_to_tf32(value);
  }
  mover.store(panel);
}

// Which lane holds which result is the hardware's secret, so a patch passes through shared memory to be cut to size.
__device__ void store_patch(const Sums& sums, float* out, unsigned top, unsigned left, const Product& p) {
  __shared__ __align__(32) float patches[kWarps][kPatch][kPatch + kPadding];
  auto& patch = patches[threadIdx.x / kWarp];
  wmma::store_matrix_sync(&patch[0][0], sums, kPatch + kPadding, wmma::mem_row_major);
  __syncwarp();
#pragma unroll
  for (unsigned i = 0; i < kPatch / 2; ++i) {
    const unsigned row = i / 2 * 4 + i % 2 + threadIdx.x % kWarp / kPatch * 2, column = threadIdx.x % kPatch;
    if (top + row < p.rows && left + column < p.columns)
      out[(top + row) * p.columns + left + column] = patch[row][column];
  }
  __syncwarp();
}

template <class T>
__global__ void __launch_bounds__(kWarps* kWarp)
    tensor_matmul_tensor_core(T* out, Factor<T> a, Factor<T> b, Product p) {
  __shared__ __align__(32) Mover::Panel left, right;
  const Tile<T> tile = find_tile(out, a, b, p, kSide, kSide);
  Mover left_mover(a, tile.a, tile.row, p.rows, tile.begin);
  Mover right_mover(b, tile.b, tile.column, p.columns, tile.begin);
  const unsigned warp = threadIdx.x / kWarp;
  const unsigned row = warp / 2 * (kSide / 2), column = warp % 2 * (kSide / 2);

  Sums sums[2][2];
  for (int i = 0; i < 4; ++i) wmma::fill_fragment(sums[i / 2][i % 2], 0.0f);
  int depth_left = tile.end - tile.begin;
  left_mover.fetch(depth_left);
  right_mover.fetch(depth_left);
  while (depth_left > 0) {
    round_and_store(left_mover, left);
    round_and_store(right_mover, right);
    __syncthreads();
    depth_left -= kTile;
    if (depth_left > 0) {
      left_mover.fetch(depth_left);
      right_mover.fetch(depth_left);
    }
#pragma unroll
    for (int k = 0; k < kTile; k += kStep) {
      // Panels are depth-major: by columns for the left side, by rows for the right.
      wmma::fragment<wmma::matrix_a, kPatch, kPatch, kStep, wmma::precision::tf32, wmma::col_major> x[2];
      wmma::fragment<wmma::matrix_b, kPatch, kPatch, kStep, wmma::precision::tf32, wmma::row_major> y[2];
      for (int i = 0; i < 2; ++i) {
        wmma::load_matrix_sync(x[i], &left[k][row + i * kPatch], kSide + kPadding);
        wmma::load_matrix_sync(y[i], &right[k][column + i * kPatch], kSide + kPadding);
      }
      for (int i = 0; i < 4; ++i) wmma::mma_sync(sums[i / 2][i % 2], x[i / 2], y[i % 2], sums[i / 2][i % 2]);
    }
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < 4; ++i) {
    store_patch(sums[i / 2][i % 2], tile.out, tile.row + row + i / 2 * kPatch, tile.column + column + i % 2 * kPatch,
                p);
  }
}

INSTANTIATE(tensor_matmul_tensor_core<float>(float*, Factor<float>, Factor<float>, Product))
