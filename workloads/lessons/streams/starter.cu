// Streams: the program gets n as its argument, reads in.bin, and writes out.bin.
#include <cstdio>
#include <cstdlib>
#include <vector>

// Stops the program if a CUDA call fails, and says why.
#define CHECK(call)                                                    \
  if (const cudaError_t error = (call)) {                              \
    std::printf("line %d: %s\n", __LINE__, cudaGetErrorString(error)); \
    std::exit(1);                                                      \
  }

// The lesson's arrays are files of raw floats.
void load(const char* name, float* values, int n) {
  FILE* file = std::fopen(name, "rb");
  if (file == nullptr || std::fread(values, sizeof(float), n, file) != size_t(n)) std::exit(1);
  std::fclose(file);
}

void save(const char* name, const float* values, int n) {
  FILE* file = std::fopen(name, "wb");
  if (file == nullptr || std::fwrite(values, sizeof(float), n, file) != size_t(n)) std::exit(1);
  std::fclose(file);
}

// Some arithmetic for each element. Leave it as it is: this lesson is about the host.
__global__ void transform(float* out, const float* in, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float x = in[i];
#pragma unroll
  for (int round = 0; round < 16; ++round) x = 0.5f * x * x - 0.75f;
  out[i] = x + in[i];
}

int main(int argc, char** argv) {
  const int n = std::atoi(argv[1]);
  const size_t bytes = n * sizeof(float);
  std::vector<float> in(n), out(n);
  load("in.bin", in.data(), n);
  float *device_in, *device_out;
  CHECK(cudaMalloc(&device_in, bytes));
  CHECK(cudaMalloc(&device_out, bytes));

  // TODO: each of these three waits for the one before, so two of the GPU's three engines are always idle.
  CHECK(cudaMemcpy(device_in, in.data(), bytes, cudaMemcpyHostToDevice));
  transform<<<(n + 255) / 256, 256>>>(device_out, device_in, n);
  CHECK(cudaMemcpy(out.data(), device_out, bytes, cudaMemcpyDeviceToHost));

  save("out.bin", out.data(), n);
  CHECK(cudaFree(device_in));
  CHECK(cudaFree(device_out));
}
