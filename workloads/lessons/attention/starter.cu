// Fused attention: out[i] = the sum over j of softmax_j(q[i] . k[j] / 4) * v[j]. Each row has 16 numbers.
constexpr int kWidth = 16;
constexpr float kScale = 0.25f;  // 1 / sqrt(kWidth)

__device__ dim3 block_for(int queries, int keys) { return dim3(32); }
__device__ dim3 grid_for(int queries, int keys) { return dim3((queries + 31) / 32); }

__device__ float score(const float* query, const float* key) {
  float sum = 0;
  for (int c = 0; c < kWidth; ++c) sum += query[c] * key[c];
  return sum * kScale;
}

// TODO: this is right, but it works out every score twice, and every thread fetches every key and value for itself.
__global__ void attention(float* out, const float* q, const float* k, const float* v, int queries, int keys) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= queries) return;
  float most = -INFINITY;
  for (int j = 0; j < keys; ++j) most = fmaxf(most, score(q + i * kWidth, k + j * kWidth));

  float total = 0;
  float sum[kWidth] = {};
  for (int j = 0; j < keys; ++j) {
    const float weight = expf(score(q + i * kWidth, k + j * kWidth) - most);
    total += weight;
    for (int c = 0; c < kWidth; ++c) sum[c] += weight * v[j * kWidth + c];
  }
  for (int c = 0; c < kWidth; ++c) out[i * kWidth + c] = sum[c] / total;
}
