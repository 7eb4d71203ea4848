// A second kernel caps the cells, the spare array is the device's own, and the prefetches are as before CUDA 13.
__global__ void diffuse(float* next, const float* cells, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) next[i] = (cells[(i + n - 1) % n] + 2 * cells[i] + cells[(i + 1) % n]) / 4;
}

__global__ void cap(float* cells, const float* next, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) cells[i] = fminf(next[i], 0.5f);
}

int main(int, char** argv) {
  const int n = atoi(argv[1]);
  float *cells, *next;
  cudaMallocManaged(&cells, 4 * n);
  cudaMalloc(&next, 4 * n);
  fread(cells, 4, n, fopen("in.bin", "rb"));
  cudaMemPrefetchAsync(cells, 4 * n, 0);
  for (int step = 0; step < 4; ++step) {
    diffuse<<<(n + 511) / 512, 512>>>(next, cells, n);
    cap<<<(n + 511) / 512, 512>>>(cells, next, n);
  }
  cudaMemPrefetchAsync(cells, 4 * n, cudaCpuDeviceId);
  cudaDeviceSynchronize();
  fwrite(cells, 4, n, fopen("out.bin", "wb"));
}
