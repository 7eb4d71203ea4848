constexpr int kWidth = 16;
constexpr float kScale = 0.25f;  // 1 / sqrt(kWidth)
constexpr int kThreads = 32;
constexpr int kTile = 32;

__device__ dim3 block_for(int queries, int keys) { return dim3(kThreads); }
__device__ dim3 grid_for(int queries, int keys) { return dim3((queries + kThreads - 1) / kThreads); }

// A thread keeps one query in its registers, and the block takes the keys and values past them a tile at a time.
__global__ void attention(float* out, const float* q, const float* k, const float* v, int queries, int keys) {
  __shared__ float k_tile[kTile * kWidth];
  __shared__ float v_tile[kTile * kWidth];
  const int i = blockIdx.x * kThreads + threadIdx.x;
  float query[kWidth];
  for (int c = 0; c < kWidth; ++c) query[c] = i < queries ? q[i * kWidth + c] * kScale : 0;

  float most = -INFINITY;
  float total = 0;
  float sum[kWidth] = {};
  for (int start = 0; start < keys; start += kTile) {
    const int count = min(kTile, keys - start);
    for (int e = threadIdx.x; e < count * kWidth; e += kThreads) {
      k_tile[e] = k[start * kWidth + e];
      v_tile[e] = v[start * kWidth + e];
    }
    __syncthreads();  // The tiles are whole before any thread reads them.
    for (int j = 0; j < count; ++j) {
      float score = 0;
      for (int c = 0; c < kWidth; ++c) score += query[c] * k_tile[j * kWidth + c];
      const float new_most = fmaxf(most, score);
      const float shrink = expf(most - new_most);
      const float weight = expf(score - new_most);
      total = total * shrink + weight;
      for (int c = 0; c < kWidth; ++c) sum[c] = sum[c] * shrink + weight * v_tile[j * kWidth + c];
      most = new_most;
    }
    __syncthreads();  // All threads are done with them before they are overwritten.
  }
  if (i >= queries) return;
  for (int c = 0; c < kWidth; ++c) out[i * kWidth + c] = sum[c] / total;
}
