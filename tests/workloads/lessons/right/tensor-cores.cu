// Four warps with a tile each, which share their factors in shared memory.
#include <mma.h>
using namespace nvcuda::wmma;

__device__ dim3 block_for(int, int, int) { return 128; }
__device__ dim3 grid_for(int m, int n, int) { return dim3((n + 31) / 32, (m + 31) / 32); }

__global__ void matmul(float* out, const half* a, const half* b, int m, int n, int depth) {
  __shared__ __align__(32) half as[32][16], bs[16][32];
  const int top = blockIdx.y * 32, side = blockIdx.x * 32;
  const int down = threadIdx.x / 64 * 16, across = threadIdx.x / 32 % 2 * 16;
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, row_major> right;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0.0f);
  for (int k = 0; k < depth; k += 16) {
    for (int e = threadIdx.x; e < 512; e += 128) {
      as[e / 16][e % 16] = top + e / 16 < m ? a[(top + e / 16) * depth + k + e % 16] : half(0.0f);
      bs[e / 32][e % 32] = side + e % 32 < n ? b[(k + e / 32) * n + side + e % 32] : half(0.0f);
    }
    __syncthreads();
    load_matrix_sync(left, &as[down][0], 16);
    load_matrix_sync(right, &bs[0][across], 32);
    mma_sync(sum, left, right, sum);
    __syncthreads();
  }
  if (top + down < m && side + across < n)
    store_matrix_sync(out + (top + down) * n + side + across, sum, n, mem_row_major);
}
