#include <cstdio>
#include <cstdlib>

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

constexpr int kStreams = 4;

int main(int argc, char** argv) {
  const int n = std::atoi(argv[1]);
  const size_t bytes = n * sizeof(float);
  float *in, *out, *device_in, *device_out;
  CHECK(cudaMallocHost(&in, bytes));
  CHECK(cudaMallocHost(&out, bytes));
  CHECK(cudaMalloc(&device_in, bytes));
  CHECK(cudaMalloc(&device_out, bytes));
  load("in.bin", in, n);
  cudaStream_t streams[kStreams];
  for (cudaStream_t& stream : streams) CHECK(cudaStreamCreate(&stream));

  const int chunk = (n + kStreams - 1) / kStreams;
  for (int s = 0, first = 0; first < n; ++s, first += chunk) {
    const int count = min(chunk, n - first);
    const size_t part = count * sizeof(float);
    CHECK(cudaMemcpyAsync(device_in + first, in + first, part, cudaMemcpyHostToDevice, streams[s]));
    transform<<<(count + 255) / 256, 256, 0, streams[s]>>>(device_out + first, device_in + first, count);
    CHECK(cudaMemcpyAsync(out + first, device_out + first, part, cudaMemcpyDeviceToHost, streams[s]));
  }
  CHECK(cudaDeviceSynchronize());  // Only now may the host read out.

  save("out.bin", out, n);
  for (cudaStream_t stream : streams) CHECK(cudaStreamDestroy(stream));
  CHECK(cudaFreeHost(in));
  CHECK(cudaFreeHost(out));
  CHECK(cudaFree(device_in));
  CHECK(cudaFree(device_out));
}
