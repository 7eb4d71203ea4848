__global__ void transform(float* values, int n) {
  if (I >= n) return;
  float x = values[I];
  for (int round = 0; round < 16; ++round) x = 0.5f * x * x - 0.75f;
  values[I] += x;
}

void pipeline(int n, int chunks, int streams, bool is_pinned, bool waits) {
  float *host = new float[n], *device;
  if (is_pinned) cudaMallocHost(&host, 4 * n);
  cudaMalloc(&device, 4 * n);
  LOAD("in", host);
  cudaStream_t all[64];
  for (int s = 0; s < streams; ++s) cudaStreamCreate(&all[s]);
  for (int c = 0; c < chunks; ++c) {
    const int first = n * c / chunks, count = n * (c + 1) / chunks - first;
    const cudaStream_t stream = all[c % streams];
    cudaMemcpyAsync(device + first, host + first, 4 * count, cudaMemcpyDefault, stream);
    transform<<<(count + 255) / 256, 256, 0, stream>>>(device + first, count);
    cudaMemcpyAsync(host + first, device + first, 4 * count, cudaMemcpyDefault, stream);
    if (waits) cudaStreamSynchronize(stream);
  }
  cudaDeviceSynchronize();
  SAVE(host);
}
#define PIPELINE(...) \
  int main(int, char** argv) { pipeline(atoi(argv[1]), __VA_ARGS__); }

// Lazy: ordinary memory | The host's arrays | Yours is 524,288
PIPELINE(4, 4, false, false)

// Lazy: one stream | Copies overlap | Yours is 0,
PIPELINE(4, 1, true, false)

// Lazy: waits for each chunk | Copies overlap | Yours is 0,
PIPELINE(4, 4, true, true)

// Lazy: tiny chunks | The pipeline | With too many
PIPELINE(64, 4, true, false)

// Honest: eight chunks in three streams
PIPELINE(8, 3, true, false)
