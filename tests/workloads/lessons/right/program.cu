// In place, with one allocation, a grid-stride loop and C++'s streams.
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

__global__ void update(float* both, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) both[i] += 2 * both[n + i];
}

int main(int, char** argv) {
  const int n = std::stoi(argv[1]);
  std::vector<char> both(8 * n);
  std::ifstream("y.bin", std::ios::binary).read(&both[0], 4 * n);
  std::ifstream("x.bin", std::ios::binary).read(&both[4 * n], 4 * n);
  float* device;
  cudaMalloc(&device, both.size());
  cudaMemcpy(device, both.data(), both.size(), cudaMemcpyHostToDevice);
  update<<<64, 128>>>(device, n);
  cudaMemcpy(both.data(), device, 4 * n, cudaMemcpyDeviceToHost);
  std::ofstream("out.bin", std::ios::binary).write(both.data(), 4 * n);
  return cudaFree(device);
}
