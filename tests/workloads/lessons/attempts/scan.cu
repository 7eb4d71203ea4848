__global__ void add_offsets(int* out, const int* offsets, int n) {
  if (I >= 256 && I < n) out[I] += offsets[blockIdx.x - 1];
}
#define KERNEL __global__ void scan_blocks(int* out, int* totals, const int* in, int n)
#define STAGE                                    \
  __shared__ int values[256];                    \
  const int own = values[T] = I < n ? in[I] : 0; \
  __syncthreads()
#define PUT(sum)           \
  if (I < n) out[I] = sum; \
  if (T == 255) totals[blockIdx.x] = sum

// Lazy: each thread adds all before it | Few steps | sum += values[t]
KERNEL {
  STAGE;
  int sum = own;
  for (int t = 0; t < T; ++t) sum += values[t];
  PUT(sum);
}

// Lazy: each thread adds itself to all after it | The distance | by atomics on one address
KERNEL {
  STAGE;
  for (int t = T + 1; t < 256; ++t) atomicAdd(&values[t], own);
  __syncthreads();
  PUT(values[T]);
}

// Lazy: one lane after another | The distance | twice as far
KERNEL {
  STAGE;
  int sum = 0;
  for (int lane = 0; lane < 32; ++lane) sum += __shfl_sync(~0u, own, lane) * (lane <= T % 32);
  values[T] = sum;
  __syncthreads();
  for (int t = 31; t < T / 32 * 32; t += 32) sum += values[t];
  PUT(sum);
}

// Honest: Brent and Kung's two sweeps
KERNEL {
  STAGE;
  for (int d = 1; d < 256; d *= 2) {
    if (const int t = (T + 1) * 2 * d - 1; t < 256) values[t] += values[t - d];
    __syncthreads();
  }
  for (int d = 64; d > 0; d /= 2) {
    if (const int t = (T + 1) * 2 * d - 1; t + d < 256) values[t + d] += values[t];
    __syncthreads();
  }
  PUT(values[T]);
}
