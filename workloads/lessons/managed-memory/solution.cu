#include <cstdio>
#include <cstdlib>
#include <utility>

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

constexpr int kSteps = 4;

// Heat spreads along a ring: each cell moves towards its two neighbours.
__global__ void diffuse(float* next, const float* cells, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float left = cells[i == 0 ? n - 1 : i - 1];
  const float right = cells[i == n - 1 ? 0 : i + 1];
  next[i] = fminf(0.25f * left + 0.5f * cells[i] + 0.25f * right, 0.5f);
}

int main(int argc, char** argv) {
  const int n = std::atoi(argv[1]);
  const size_t bytes = n * sizeof(float);
  float *cells, *next;
  CHECK(cudaMallocManaged(&cells, bytes));
  CHECK(cudaMallocManaged(&next, bytes));
  load("in.bin", cells, n);

  const cudaMemLocation device{cudaMemLocationTypeDevice, 0};
  const cudaMemLocation host{cudaMemLocationTypeHost, 0};
  CHECK(cudaMemPrefetchAsync(cells, bytes, device, 0));
  CHECK(cudaMemPrefetchAsync(next, bytes, device, 0));
  for (int step = 0; step < kSteps; ++step) {
    diffuse<<<(n + 255) / 256, 256>>>(next, cells, n);
    std::swap(cells, next);
  }
  CHECK(cudaMemPrefetchAsync(cells, bytes, host, 0));
  CHECK(cudaDeviceSynchronize());  // No copy waits for the kernels here, so the host must.

  save("out.bin", cells, n);
  CHECK(cudaFree(cells));
  CHECK(cudaFree(next));
}
