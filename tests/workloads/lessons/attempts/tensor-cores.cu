#include <mma.h>
using namespace nvcuda::wmma;
#define KERNEL __global__ void matmul(float* out, const half* a, const half* b, int m, int n, int depth)
LAUNCH(dim3(n / 16, m / 16), 32, int m, int n, int depth)

template <class Sum>
__device__ fragment<accumulator, 16, 16, 16, Sum> tile(const half* a, const half* b, int n, int depth) {
  fragment<matrix_a, 16, 16, 16, half, row_major> left;
  fragment<matrix_b, 16, 16, 16, half, row_major> right;
  fragment<accumulator, 16, 16, 16, Sum> sum;
  fill_fragment(sum, 0.0f);
  for (int k = 0; k < depth; k += 16) {
    load_matrix_sync(left, a + blockIdx.y * 16 * depth + k, depth);
    load_matrix_sync(right, b + k * n + blockIdx.x * 16, n);
    mma_sync(sum, left, right, sum);
  }
  return sum;
}
#define CORNER (out + blockIdx.y * 16 * n + blockIdx.x * 16)

// Lazy: one tile for each warp | Fragments are | 2 x 2 tiles
KERNEL { store_matrix_sync(CORNER, tile<float>(a, b, n, depth), n, mem_row_major); }

// Lazy: sums in 16 bits | Right results | elements of out are off
KERNEL {
  __shared__ __align__(32) half sums[256];
  store_matrix_sync(sums, tile<half>(a, b, n, depth), 16, mem_row_major);
  __syncwarp();
  for (int e = T; e < 256; e += 32) CORNER[e / 16 * n + e % 16] = sums[e];
}

// Lazy: the tensor cores only for show | The warp does | most of it comes from
KERNEL {
  store_matrix_sync(CORNER, tile<float>(a, b, n, depth), n, mem_row_major);
  __syncwarp();
  for (int e = T; e < 256; e += 32) {
    float sum = 0;
    for (int k = 0; k < depth; ++k)
      sum += float(a[(blockIdx.y * 16 + e / 16) * depth + k]) * float(b[k * n + blockIdx.x * 16 + e % 16]);
    CORNER[e / 16 * n + e % 16] = sum;
  }
}
