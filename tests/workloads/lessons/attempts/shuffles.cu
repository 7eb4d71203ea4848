#define KERNEL __global__ void dot_rows(float* out, const float* matrix, const float* vector, int rows, int n)
#define PART(from, step)                        \
  const int row = blockIdx.x * 4 + threadIdx.y; \
  if (row >= rows) return;                      \
  float sum = 0;                                \
  for (int c = from; c < n; c += step) sum += matrix[row * n + c] * vector[c]

// Lazy: atomics | The lanes add | Yours is 40
KERNEL {
  PART(T, 32);
  if (T == 0) out[row] = 0;
  __syncwarp();
  atomicAdd(&out[row], sum);
}

// Lazy: one lane after another | The lanes add | five shuffles
KERNEL {
  PART(T, 32);
  float total = 0;
  for (int lane = 0; lane < 32; ++lane) total += __shfl_sync(~0u, sum, lane);
  if (T == 0) out[row] = total;
}

// Lazy: the starter's array in global memory | Only the results | a longer way round
__device__ float parts[64][32];
KERNEL {
  PART(T, 32);
  parts[row][T] = sum;
  for (int d = 16; d > 0; d /= 2) {
    __syncwarp();
    if (T < d) parts[row][T] += parts[row][T + d];
  }
  if (T == 0) out[row] = parts[row][0];
}
