#define KERNEL __global__ void blur(float* out, const float* in, int n)
#define FILL(slots, from, step)       \
  __shared__ float tile[slots];       \
  const int first = blockIdx.x * 256; \
  for (int s = from; s < slots; s += step) tile[s] = first + s >= 8 && first + s - 8 < n ? in[first + s - 8] : 0
#define MEAN(t)                                      \
  {                                                  \
    float sum = 0;                                   \
    for (int k = 0; k < 17; ++k) sum += tile[t + k]; \
    if (first + t < n) out[first + t] = sum / 17;    \
  }

// Lazy: one thread fills the tile | Each element | Measured with n = 4096
KERNEL {
  FILL(272, T == 0 ? 0 : 272, 1);
  __syncthreads();
  MEAN(T);
}

// Lazy: one warp needs no barrier | All threads | Yours is 68
KERNEL {
  if (T >= 32) return;
  FILL(272, T, 32);
  __syncwarp();
  for (int t = T; t < 256; t += 32) MEAN(t);
}

// Lazy: every warp fills the whole tile | Each element | Measured with
KERNEL {
  FILL(272, T % 32, 32);
  __syncthreads();
  MEAN(T);
}

// Honest: the halo comes from the cache
KERNEL {
  __shared__ float tile[256];
  tile[T] = I < n ? in[I] : 0;
  __syncthreads();
  float sum = 0;
  for (int k = -8; k <= 8; ++k)
    sum += T + k >= 0 && T + k < 256 ? tile[T + k] : I + k >= 0 && I + k < n ? in[I + k] : 0;
  if (I < n) out[I] = sum / 17;
}
