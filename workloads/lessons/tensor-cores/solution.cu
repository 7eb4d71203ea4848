#include <cuda_fp16.h>
#include <mma.h>
using namespace nvcuda;

__device__ dim3 block_for(int rows, int columns, int depth) { return dim3(32); }
__device__ dim3 grid_for(int rows, int columns, int depth) { return dim3((columns + 31) / 32, (rows + 31) / 32); }

// A warp keeps 2 x 2 tiles of the result, so that each fragment that it loads serves two products.
__global__ void matmul(float* out, const half* a, const half* b, int rows, int columns, int depth) {
  const int row = blockIdx.y * 32;
  const int column = blockIdx.x * 32;
  // At an edge the second tile is missing. It then repeats the first, and is not stored.
  const int down = row + 16 < rows ? 16 : 0;
  const int across = column + 16 < columns ? 16 : 0;

  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums[2][2];
  for (int i = 0; i < 2; ++i) {
    for (int j = 0; j < 2; ++j) wmma::fill_fragment(sums[i][j], 0.0f);
  }
  for (int k = 0; k < depth; k += 16) {
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left[2];
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> right[2];
    for (int i = 0; i < 2; ++i) {
      wmma::load_matrix_sync(left[i], a + (row + i * down) * depth + k, depth);
      wmma::load_matrix_sync(right[i], b + k * columns + column + i * across, columns);
    }
    for (int i = 0; i < 2; ++i) {
      for (int j = 0; j < 2; ++j) wmma::mma_sync(sums[i][j], left[i], right[j], sums[i][j]);
    }
  }
  for (int i = 0; i < 2; ++i) {
    for (int j = 0; j < 2; ++j) {
      if (i * 16 > down || j * 16 > across) continue;
      wmma::store_matrix_sync(out + (row + i * 16) * columns + column + j * 16, sums[i][j], columns,
                              wmma::mem_row_major);
    }
  }
}
