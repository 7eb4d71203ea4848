// For test_stand_ins.py. The argument names what to do.
#include <cuda_profiler_api.h>
#include <nvToolsExt.h>

#include <string>

__global__ void stride(const float* from, float* to, int step) {
  to[threadIdx.x] = from[threadIdx.x * step];  // strided
}

template <int kScale>
__global__ void scale(float* x) {
  x[blockIdx.x * blockDim.x + threadIdx.x] *= kScale;
}

__global__ void reverse(float* x) {
  __shared__ float staged[64];
  staged[threadIdx.x] = threadIdx.x;          // staged
  x[threadIdx.x] = staged[63 - threadIdx.x];  // reversed
}

__global__ void collide(float* x) { *x = threadIdx.x; }

__global__ void diverge(float* x) {
  if (threadIdx.x < 16) __syncthreads();  // barrier
  x[threadIdx.x] = 1;
}

int main(int, char** arguments) {
  const std::string what = arguments[1];
  float *from, *to;
  cudaMalloc(&from, 4096);  // allocated
  cudaMalloc(&to, 4096);
  if (what != "unwritten") cudaMemset(from, 0, 4096);
  if (what == "overrun") stride<<<1, 32>>>(from, to, 34);  // launched
  if (what == "unwritten") stride<<<1, 32>>>(from, to, 1);
  if (what == "race") reverse<<<1, 64>>>(to), collide<<<1, 64>>>(to);
  if (what == "barrier") diverge<<<1, 32>>>(to);
  if (what == "bad-call") cudaMemcpy(to, from, 8192, cudaMemcpyDeviceToDevice), cudaGetLastError();  // copied
  if (what == "bad-launch") collide<<<1, 2000>>>(to);
  if (what == "many") {
    for (int i = 0; i < 2100; ++i) scale<2><<<1, 1 + i % 1000>>>(from);
  }
  if (what == "profile") {
    stride<<<1, 32>>>(from, to, 1);
    nvtxRangePush("second");
    stride<<<1, 32>>>(from, to, 32);
    nvtxRangePop();
    cudaProfilerStart();
    scale<3><<<4, 256>>>(from);
    cudaProfilerStop();
  }
  cudaDeviceSynchronize();  // waited
  printf("done\n");
  if (what != "leak") cudaFree(from), cudaFree(to);
  return what == "fail" ? 3 : 0;
}
