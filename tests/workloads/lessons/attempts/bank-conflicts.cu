#define KERNEL __global__ void transpose(float* out, const float* in, int rows, int n)
#define EACH_Y for (int y = threadIdx.y, top = blockIdx.y * 32, left = blockIdx.x * 32; y < 32; y += 8)
#define FILL                                                                             \
  __shared__ float tile[32][32];                                                         \
  EACH_Y tile[y][T] = top + y < rows && left + T < n ? in[(top + y) * n + left + T] : 0; \
  __syncthreads()
#define PUT(value) \
  if (left + y < n && top + T < rows) out[(left + y) * rows + top + T] = value

// Lazy: no shared memory | Loads and | touches 32 sectors
KERNEL { EACH_Y if (top + y < rows && left + T < n) out[(left + T) * rows + top + y] = in[(top + y) * n + left + T]; }

// Lazy: the lanes take turns | The lanes use | Lanes that take turns
KERNEL {
  FILL;
  EACH_Y {
    float value = 0;
    for (int lane = 0; lane < 32; ++lane) {
      const float each = tile[lane][y];
      if (lane == T) value = each;
    }
    PUT(value);
  }
}

// Lazy: atomics for loads | The lanes use | Lanes that take turns
KERNEL {
  FILL;
  EACH_Y PUT(atomicAdd(&tile[T][y], 0.0f));
}
