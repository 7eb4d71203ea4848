// Kernels to watch. The first argument chooses one, and the tests work out every value from the inputs below.
#include <cstring>
#include <vector>

constexpr int kTile = 16;

__global__ void matmul(float* c, const float* a, const float* b, int n) {
  __shared__ float a_tile[kTile][kTile];
  __shared__ float b_tile[kTile][kTile];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * kTile + y;
  const int column = blockIdx.x * kTile + x;
  float sum = 0;
  for (int start = 0; start < n; start += kTile) {
    a_tile[y][x] = a[row * n + start + x];
    b_tile[y][x] = b[(start + y) * n + column];
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += a_tile[y][k] * b_tile[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

template <class T, bool kWaits>
__global__ void reduce(T* sums, const T* in) {
  __shared__ T values[256];
  const int t = threadIdx.x;
  values[t] = in[blockIdx.x * 256 + t];  // fill
  if (kWaits) __syncthreads();
  for (int distance = 128; distance > 0; distance /= 2) {
    if (t < distance) values[t] += values[t + distance];  // fold
    __syncthreads();
  }
  if (t == 0) sums[blockIdx.x] = values[0];
}

__global__ void transpose(int* out, const int* in) {
  __shared__ int tile[32][32];
  for (int y = threadIdx.y; y < 32; y += 8) tile[y][threadIdx.x] = in[y * 32 + threadIdx.x];
  __syncthreads();
  for (int y = threadIdx.y; y < 32; y += 8) out[y * 32 + threadIdx.x] = tile[threadIdx.x][y];
}

__global__ void gather(int* out, const int* in, int stride) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i * stride];  // gather
}

__global__ void collide(int* out, int first, int second) {
  if (threadIdx.x == 3 && blockIdx.x == first) out[7] = 1;
  __syncthreads();
  if (threadIdx.x == 40 && blockIdx.x == second) out[8] = out[7] + 2;
}

__global__ void histogram(int* counts, const int* in) {
  __shared__ int own[8];
  if (threadIdx.x < 8) own[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&own[in[blockIdx.x * 64 + threadIdx.x] % 8], 1);
  __syncthreads();
  if (threadIdx.x < 8) atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
}

__global__ void late(int* out, int rounds) {
  __shared__ int round[64];
  for (int i = 0; i <= rounds; ++i) {
    round[threadIdx.x] = i;
    __syncthreads();
    out[i == rounds ? 64 + threadIdx.x : threadIdx.x] = round[63 - threadIdx.x];
    __syncthreads();
  }
}

__global__ void forgetful(int* out, const int* in) {
  __shared__ int half[64];
  if (threadIdx.x < 40) half[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = half[threadIdx.x] + 1;
  if (threadIdx.x < 32) __syncthreads();
  out[64 + threadIdx.x] = 2;
}

/// Element i is i % 10.
template <class T>
T* digits(int count) {
  std::vector<T> host(count);
  for (int i = 0; i < count; ++i) host[i] = i % 10;
  T* device;
  cudaMalloc(&device, count * sizeof(T));
  cudaMemcpy(device, host.data(), count * sizeof(T), cudaMemcpyHostToDevice);
  return device;
}

template <class T>
T* unwritten(int count) {
  T* device;
  cudaMalloc(&device, count * sizeof(T));
  return device;
}

int main(int, char** words) {
  const auto is = [&](const char* name) { return std::strcmp(words[1], name) == 0; };
  if (is("right")) {
    matmul<<<dim3(3, 3), dim3(kTile, kTile)>>>(unwritten<float>(2304), digits<float>(2304), digits<float>(2304), 48);
    reduce<int, true><<<4, 256>>>(unwritten<int>(4), digits<int>(1024));
    transpose<<<1, dim3(32, 8)>>>(unwritten<int>(1024), digits<int>(1024));
    gather<<<2, 64>>>(unwritten<int>(128), digits<int>(512), 4);
    histogram<<<40, 64>>>(digits<int>(8), digits<int>(2560));
  }
  if (is("wrong")) {
    reduce<float, false><<<4, 256>>>(unwritten<float>(4), digits<float>(1024));
    collide<<<90, 64>>>(digits<int>(16), 50, 70);
    forgetful<<<1, 64>>>(unwritten<int>(128), digits<int>(64));
    gather<<<30, 64>>>(unwritten<int>(1920), digits<int>(1920), 1);
    gather<<<30, 64>>>(unwritten<int>(1920), digits<int>(1100), 1);
  }
  if (is("late")) late<<<1, 64>>>(unwritten<int>(100), 1000);
  cudaDeviceReset();
}
