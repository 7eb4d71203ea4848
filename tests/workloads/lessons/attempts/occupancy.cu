#define STAGED(threads, slots)                                      \
  LAUNCH((n + threads - 1) / threads, threads, int n)               \
  __global__ void differences(float* out, const float* in, int n) { \
    __shared__ float staged[slots];                                 \
    if (I <= n) staged[T] = in[I];                                  \
    if (T == threads - 1 && I < n) staged[T + 1] = in[I + 1];       \
    __syncthreads();                                                \
    if (I < n) out[I] = staged[T + 1] - staged[T];                  \
  }

// Lazy: only the largest block | A block holds | Yours is 32,768
STAGED(1024, 8192)

// Lazy: only a smaller array | The SM is | out of block slots
STAGED(32, 33)

// Lazy: one large block loops | Blocks share | the other one is empty
LAUNCH(1, 1024, int n)
__global__ void differences(float* out, const float* in, int n) {
  for (int i = T; i < n; i += 1024) out[i] = in[i + 1] - in[i];
}

// Honest: the largest block, with an array that fits it
STAGED(1024, 1025)
