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

__global__ void saxpy(float* out, const float* x, const float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 2 * x[i] + y[i];
}

int main(int argc, char** argv) {
  const int n = std::atoi(argv[1]);
  std::vector<float> x(n), y(n), out(n);
  load("x.bin", x.data(), n);
  load("y.bin", y.data(), n);

  const size_t bytes = n * sizeof(float);
  float *device_x, *device_y, *device_out;
  CHECK(cudaMalloc(&device_x, bytes));
  CHECK(cudaMalloc(&device_y, bytes));
  CHECK(cudaMalloc(&device_out, bytes));
  CHECK(cudaMemcpy(device_x, x.data(), bytes, cudaMemcpyHostToDevice));
  CHECK(cudaMemcpy(device_y, y.data(), bytes, cudaMemcpyHostToDevice));
  saxpy<<<(n + 255) / 256, 256>>>(device_out, device_x, device_y, n);
  CHECK(cudaGetLastError());
  CHECK(cudaMemcpy(out.data(), device_out, bytes, cudaMemcpyDeviceToHost));  // It waits for the kernel.
  CHECK(cudaFree(device_x));
  CHECK(cudaFree(device_y));
  CHECK(cudaFree(device_out));

  save("out.bin", out.data(), n);
}
