// Tensor cores: out[rows][columns] = a[rows][depth] times b[depth][columns]. Every size is a multiple of 16.
#include <cuda_fp16.h>
#include <mma.h>
using namespace nvcuda;

__device__ dim3 block_for(int rows, int columns, int depth) { return dim3(16, 16); }
__device__ dim3 grid_for(int rows, int columns, int depth) { return dim3(columns / 16, rows / 16); }

// TODO: a thread makes one multiply-add at a time here, and the tensor cores are idle.
__global__ void matmul(float* out, const half* a, const half* b, int rows, int columns, int depth) {
  const int row = blockIdx.y * 16 + threadIdx.y;
  const int column = blockIdx.x * 16 + threadIdx.x;
  float sum = 0;
  for (int k = 0; k < depth; ++k) sum += __half2float(a[row * depth + k]) * __half2float(b[k * columns + column]);
  out[row * columns + column] = sum;
}
