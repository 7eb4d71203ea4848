#include <cuda_bf16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <type_traits>

#include "simt/isa/narrow_intrinsics.h"

using namespace nvcuda;

__global__ void narrow_intrinsics(unsigned* out, const uint2* in) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  apply_narrow_intrinsics(in[i].x, in[i].y, out + i * kNarrowResults);
}

__global__ void sum_halves(half* out) {
  half one = hsqrt(half(0.25f));
  nv_bfloat162 two = __floats2bfloat162_rn(1, -2);
  for (int distance = 16; distance > 0; distance /= 2) {
    one = __hfma(__shfl_down_sync(~0u, one, distance), half(1), one);
    two += __shfl_xor_sync(~0u, two, distance);
  }
  if (threadIdx.x % 32 != 0) return;
  atomicAdd(out + 1, one);
  atomicAdd(reinterpret_cast<nv_bfloat162*>(out + 2), two);
}

// Lines of every matrix in memory are this far apart, and the inputs are row-major with the same stride.
constexpr int kStride = 48;
constexpr int kMatrix = 32 * kStride;

template <class T>
__device__ __noinline__ void stage(T* to, const int* from, bool row_major) {
  for (int i = 0; i < 32; ++i) {
    to[row_major ? i * kStride + threadIdx.x : threadIdx.x * kStride + i] = float(from[i * kStride + threadIdx.x]);
  }
  __syncwarp();
}

template <int M, int N, int K, class T, class Element, class Sum, bool kRowMajor>
__device__ __forceinline__ void multiply_staged(int* out, const int* in, double* space) {
  using Layout = std::conditional_t<kRowMajor, wmma::row_major, wmma::col_major>;
  constexpr auto kLayout = kRowMajor ? wmma::mem_row_major : wmma::mem_col_major;
  auto* const left = reinterpret_cast<Element*>(space);
  auto* const right = reinterpret_cast<Element*>(space + kMatrix);
  auto* const sums = reinterpret_cast<Sum*>(space + 2 * kMatrix);
  stage(left, in, kRowMajor);
  stage(right, in + kMatrix, kRowMajor);
  stage(sums, in + 2 * kMatrix, kRowMajor);

  wmma::fragment<wmma::matrix_a, M, N, K, T, Layout> a;
  wmma::fragment<wmma::matrix_b, M, N, K, T, Layout> b;
  wmma::fragment<wmma::accumulator, M, N, K, Sum> c, d;
  wmma::load_matrix_sync(a, left, kStride);
  wmma::load_matrix_sync(b, right, kStride);
  wmma::load_matrix_sync(c, sums, kStride, kLayout);
  wmma::fill_fragment(d, Sum(1));
  wmma::mma_sync(d, a, b, d);
  for (int i = 0; i < d.num_elements; ++i) d.x[i] += c.x[i];
  __syncwarp();
  wmma::store_matrix_sync(sums, d, kStride, kLayout);
  __syncwarp();
  for (int i = threadIdx.x; i < M * N; i += 32) {
    out[i] = float(sums[kRowMajor ? i / N * kStride + i % N : i % N * kStride + i / N]);
  }
  __syncwarp();
}

// Four copies of A B + C + 1: by rows and by columns, in global and in shared memory.
#define WMMA(name, M, N, K, T, Element, Sum)                                       \
  __global__ void name##_##M##x##N(int* out, const int* in, double* global) {      \
    __shared__ __align__(32) double shared[3 * kMatrix];                           \
    multiply_staged<M, N, K, T, Element, Sum, true>(out, in, global);              \
    multiply_staged<M, N, K, T, Element, Sum, false>(out + M * N, in, global);     \
    multiply_staged<M, N, K, T, Element, Sum, true>(out + 2 * M * N, in, shared);  \
    multiply_staged<M, N, K, T, Element, Sum, false>(out + 3 * M * N, in, shared); \
  }
#define WMMA_SHAPES(name, T, Sum) \
  WMMA(name, 16, 16, 16, T, T, Sum) WMMA(name, 32, 8, 16, T, T, Sum) WMMA(name, 8, 32, 16, T, T, Sum)
WMMA_SHAPES(half_half, half, half)
WMMA_SHAPES(half_float, half, float)
WMMA_SHAPES(bfloat, nv_bfloat16, float)
WMMA_SHAPES(s8, signed char, int)
WMMA(u8, 16, 16, 16, unsigned char, unsigned char, int)
WMMA(tf32, 16, 16, 8, wmma::precision::tf32, float, float)
WMMA(f64, 8, 8, 4, double, double, double)

// Each thread's 16 bytes end in as many zeros as its number says, up to all of them.
__global__ void copy_with_zeros(uint4* out, const uint4* in) {
  __shared__ uint4 staged[32];
  staged[threadIdx.x] = make_uint4(~0u, ~0u, ~0u, ~0u);
  __pipeline_memcpy_async(&staged[threadIdx.x], threadIdx.x < 16 ? in + threadIdx.x : nullptr, 16,
                          min(threadIdx.x, 16u));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  out[threadIdx.x] = staged[threadIdx.x];
}

__global__ void copy_signs(float* out, const float* in) { *out = copysignf(in[0], in[1]); }
