#include <nvtx3/nvToolsExt.h>

__global__ void nothing() {}

int main() {
  float* data = nullptr;
  cudaMalloc(&data, 4);
  nothing<<<1, 1>>>();
  const nvtxRangeId_t whole = nvtxRangeStartA("whole");
  nvtxRangePushA("outer");
  const int depth = nvtxRangePushA("inner");
  nothing<<<2, 1>>>();
  nvtxRangePop();
  cudaMemset(data, 0, 4);
  nvtxRangeEnd(whole);
  nothing<<<3, 1>>>();
  nvtxRangePop();
  cudaFree(data);
  return depth == 1 && nvtxRangePop() < 0 ? 0 : 1;
}
