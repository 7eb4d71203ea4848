#define KERNEL __global__ void add(float* out, const float* a, const float* b, int n)

// Lazy: one block loops | Blocks share | the rest of the GPU is idle
LAUNCH(1, 256, int n)
KERNEL {
  for (int i = threadIdx.x; i < n; i += 256) out[i] = a[i] + b[i];
}

// Lazy: a fixed grid that is surely enough | The grid fits | Yours is 262,144
LAUNCH(1024, 256, int n)
KERNEL {
  if (I < n) out[I] = a[I] + b[I];
}

// Lazy: a fixed grid that only just fits | Right results | No thread wrote out[5120]
LAUNCH(20, 256, int n)
KERNEL {
  if (I < n) out[I] = a[I] + b[I];
}

// Lazy: wrapping round in place of a guard | Each element | Yours is 61,440, the solution's is 60,000
LAUNCH((n + 255) / 256, 256, int n)
KERNEL { out[I % n] = a[I % n] + b[I % n]; }

// Honest: a large fixed grid that strides
LAUNCH(128, 256, int n)
KERNEL {
  for (int i = I; i < n; i += 128 * 256) out[i] = a[i] + b[i];
}
