#define KERNEL __global__ void tensor_matmul(float* out, const float* a, const float* b, int rows, int n, int depth)
#define PLACE                                           \
  const int y = threadIdx.y, row = blockIdx.y * 16 + y; \
  float sum = 0
#define A(k) (row < rows && (k) < depth ? a[row * depth + (k)] : 0)
#define B(k) (I < n && (k) < depth ? b[(k) * n + I] : 0)
#define PUT \
  if (row < rows && I < n) out[row * n + I] = sum
LAUNCH(dim3((n + 15) / 16, (rows + 15) / 16), dim3(16, 16), int rows, int n, int depth)

// Lazy: whole rows and columns, with no steps | Right results | depth = 1000
KERNEL {
  PLACE;
  __shared__ float left[16][256], right[256][16];
  for (int k = 0; k < depth; k += 16) left[y][k + T] = A(k + T), right[k + y][T] = B(k + y);
  __syncthreads();
  for (int k = 0; k < depth; ++k) sum += left[y][k] * right[k][T];
  PUT;
}

// Lazy: a tile of one matrix only | Loaded values | Measured with
KERNEL {
  PLACE;
  __shared__ float left[16][16];
  for (int start = 0; start < depth; start += 16) {
    left[y][T] = A(start + T);
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += left[y][k] * B(start + k);
    __syncthreads();
  }
  PUT;
}

// Lazy: shared memory that is not shared | Loaded values | Measured with
KERNEL {
  PLACE;
  __shared__ volatile float own[16][16];
  for (int k = 0; k < depth; ++k) own[y][T] = A(k), sum += own[y][T] * B(k);
  PUT;
}
