__device__ dim3 grid_for(int rows) { return rows; }
__device__ dim3 block_for(int columns) { return 64; }

__global__ void scale(double* scaled, const double* x, const int* weights, float factor, int rows, int columns) {
  const int i = blockIdx.x * columns + threadIdx.x;
  if (threadIdx.x < columns) scaled[i] = x[i] * weights[blockIdx.x] * factor;
}

__global__ void narrow(float* out, unsigned* positives, const double* scaled, int n) {
  extern __shared__ float staged[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  out[i] = staged[threadIdx.x] = scaled[i];
  if (staged[threadIdx.x] > 0) atomicAdd(positives, 1);
}
