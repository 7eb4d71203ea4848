__device__ dim3 grid_for(int rows) { return 1; }
__device__ dim3 block_for(int columns) { return 32; }

__global__ void scale(double* scaled, const double* x, const int* weights, float factor, int rows, int columns) {
  const int row = threadIdx.x;
  for (int i = row * columns; row < rows && i < (row + 1) * columns; ++i) scaled[i] = x[i] * weights[row] * factor;
}

__global__ void narrow(float* out, unsigned* positives, const double* scaled, int n) {
  extern __shared__ float staged[];
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  out[i] = staged[threadIdx.x] = scaled[i];
  if (staged[threadIdx.x] > 0) atomicAdd(positives, 1);
}
