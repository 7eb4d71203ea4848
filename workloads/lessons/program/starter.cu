// A whole program: out[i] = 2 * x[i] + y[i]. It gets n as its argument, reads x.bin and y.bin, and writes out.bin.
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

// TODO: write a kernel.

int main(int argc, char** argv) {
  const int n = std::atoi(argv[1]);
  std::vector<float> x(n), y(n), out(n);
  load("x.bin", x.data(), n);
  load("y.bin", y.data(), n);

  // TODO: do this on the GPU. Allocate, copy there, launch, copy back, and free.
  for (int i = 0; i < n; ++i) out[i] = 2 * x[i] + y[i];

  save("out.bin", out.data(), n);
}
