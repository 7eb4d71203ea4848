#include <cstdio>

constexpr int kThreads = 64;

__global__ void sum(int* total, const int* numbers) {
  __shared__ int partial[kThreads];
  const int i = threadIdx.x;
  partial[i] = numbers[i];
  __syncthreads();
  for (int half = kThreads / 2; half > 0; half /= 2) {
    if (i < half) partial[i] += partial[i + half];
    __syncthreads();
  }
  if (i == 0) *total = partial[0];
}

int main() {
  int *numbers, *total;
  cudaMallocManaged(&numbers, kThreads * sizeof(int));
  cudaMallocManaged(&total, sizeof(int));
  for (int i = 0; i < kThreads; ++i) numbers[i] = i + 1;

  sum<<<1, kThreads>>>(total, numbers);
  cudaDeviceSynchronize();
  printf("1 + 2 + ... + %d = %d\n", kThreads, *total);

  cudaFree(numbers);
  cudaFree(total);
}
