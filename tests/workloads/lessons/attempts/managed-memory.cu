__global__ void diffuse(float* next, const float* cells, int n, float most) {
  if (I < n) next[I] = fminf(0.25f * cells[(I + n - 1) % n] + 0.5f * cells[I] + 0.25f * cells[(I + 1) % n], most);
}
#define START(allocate)  \
  int n = atoi(argv[1]); \
  float *a, *b;          \
  allocate(&a, 4 * n), allocate(&b, 4 * n)
#define STEPS for (int step = 0; step < 4; ++step, std::swap(a, b))
#define STEP(most) diffuse<<<(n + 255) / 256, 256>>>(b, a, n, most)
#define MOVE(array, where) cudaMemPrefetchAsync(array, 4 * n, where)

// Lazy: prefetches around the host's loop | The data stays | Yours is 1,048,576
int main(int, char** argv) {
  START(cudaMallocManaged), LOAD("in", a);
  STEPS {
    MOVE(a, 0), MOVE(b, 0);
    STEP(9);
    MOVE(b, cudaCpuDeviceId), cudaDeviceSynchronize();
    for (int i = 0; i < n; ++i) b[i] = fminf(b[i], 0.5f);
  }
  SAVE(a);
}

// Lazy: copies by hand | The memory is managed | Yours is 262,144
int main(int, char** argv) {
  START(cudaMalloc);
  float* host = new float[n];
  LOAD("in", host), cudaMemcpy(a, host, 4 * n, cudaMemcpyDefault);
  STEPS STEP(0.5f);
  cudaMemcpy(host, a, 4 * n, cudaMemcpyDefault), SAVE(host);
}

// Lazy: pinned memory, which never moves | The memory is managed | Keep cudaMallocManaged
int main(int, char** argv) {
  START(cudaMallocHost), LOAD("in", a);
  STEPS STEP(0.5f);
  cudaDeviceSynchronize(), SAVE(a);
}
