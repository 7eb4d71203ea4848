// Private arrays with computed indices.

template <class T, int kSize, int kReads>
__device__ void pick(T* data, const int* index, int trips) {
  T values[kSize];
#pragma unroll
  for (int i = 0; i < kSize; ++i) values[i] = data[threadIdx.x + 32 * i];
  T sum = 0;
#pragma unroll 1
  for (int trip = 0; trip < trips; ++trip) {
#pragma unroll
    for (int i = 0; i < kReads; ++i) sum += values[index[threadIdx.x + 32 * i + trip]];  // pick
  }
  data[threadIdx.x] = sum;
}

__global__ void once_of_4(float* data, const int* index) { pick<float, 4, 1>(data, index, 1); }
__global__ void once_of_16(float* data, const int* index) { pick<float, 16, 1>(data, index, 1); }
__global__ void once_of_128(float* data, const int* index) { pick<float, 128, 1>(data, index, 1); }
__global__ void often_of_16(float* data, const int* index) { pick<float, 16, 16>(data, index, 1); }
__global__ void looping_over_4(float* data, const int* index) { pick<float, 4, 4>(data, index, *index); }
__global__ void looping_over_16(float* data, const int* index) { pick<float, 16, 4>(data, index, *index); }
__global__ void doubles(double* data, const int* index) { pick<double, 4, 1>(data, index, 1); }
__global__ void shorts(short* data, const int* index) { pick<short, 8, 1>(data, index, 1); }

__global__ void two_of_4(float* data, const int* index) {
  float low[4] = {};
  float high[4] = {};
  for (int i = 0; i < *index; ++i) {
    low[index[threadIdx.x + i]] += data[i];
    high[index[threadIdx.x + i + 1]] += data[i];
  }
  for (int i = 0; i < 4; ++i) data[threadIdx.x + 32 * i] = low[i] * high[i];
}
