#define KERNEL __global__ void sum(float* sums, const float* in, int n)
#define AT(t) (blockIdx.x * 256 + (t) < n ? in[blockIdx.x * 256 + (t)] : 0)

// Lazy: every thread adds to global memory | The sum is | Yours is 256, the solution's is 8
KERNEL {
  if (T == 0) sums[blockIdx.x] = 0;
  __syncthreads();
  if (I < n) atomicAdd(&sums[blockIdx.x], in[I]);
}

// Lazy: one thread adds up the array | The sum is | Yours is 255
KERNEL {
  __shared__ float values[256];
  values[T] = AT(T);
  __syncthreads();
  if (T != 0) return;
  for (int t = 1; t < 256; ++t) values[0] += values[t];
  sums[blockIdx.x] = values[0];
}

// Lazy: a loop in each lane of a warp, and then atomics | The sum is | A tree takes 5
KERNEL {
  if (T >= 32) return;
  float part = 0;
  for (int t = T; t < 256; t += 32) part += AT(t);
  if (T == 0) sums[blockIdx.x] = 0;
  __syncwarp();
  atomicAdd(&sums[blockIdx.x], part);
}

// Honest: shuffles, and one atomic for each warp
KERNEL {
  if (T == 0) sums[blockIdx.x] = 0;
  __syncthreads();
  float value = AT(T);
  for (int d = 16; d > 0; d /= 2) value += __shfl_down_sync(~0u, value, d);
  if (T % 32 == 0) atomicAdd(&sums[blockIdx.x], value);
}
