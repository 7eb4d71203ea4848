#define KERNEL __global__ void histogram(int* bins, const int* values, int n)

// Lazy: the bins are never cleared | Right results | With n = 100
KERNEL {
  __shared__ int counts[64];
  for (int i = I; i < n; i += 2048) atomicAdd(&counts[values[i]], 1);
  __syncthreads();
  if (T < 64) atomicAdd(&bins[T], counts[T]);
}

// Lazy: one block counts all | Blocks share | Yours is 100
KERNEL {
  __shared__ int counts[64];
  if (blockIdx.x != 0) return;
  if (T < 64) counts[T] = 0;
  __syncthreads();
  for (int i = T; i < n; i += 256) atomicAdd(&counts[values[i]], 1);
  __syncthreads();
  if (T < 64) bins[T] = counts[T];
}

// Lazy: a thread for each bin looks at every value | Threads count | each value is looked at once
KERNEL {
  __shared__ int staged[256];
  int count = 0;
  for (int first = blockIdx.x * 256; first < n; first += 2048) {
    staged[T] = first + T < n ? values[first + T] : -1;
    __syncthreads();
    for (int t = 0; T < 64 && t < 256; ++t) count += staged[t] == T;
    __syncthreads();
  }
  if (T < 64) atomicAdd(&bins[T], count);
}
