// Four lanes share a query, with a float4 of it each, and the sums are rescaled once for a tile of eight keys.
__device__ dim3 block_for(int, int) { return dim3(4, 32); }
__device__ dim3 grid_for(int queries, int) { return (queries + 31) / 32; }

__global__ void attention(float4* out, const float4* q, const float4* k, const float4* v, int queries, int keys) {
  __shared__ float4 ks[8][4], vs[8][4];
  const int part = threadIdx.x, i = blockIdx.x * 32 + threadIdx.y;
  const float4 mine = i < queries ? q[i * 4 + part] : float4{};
  float4 sum{};
  float most = -INFINITY, total = 0;
  for (int start = 0; start < keys; start += 8) {
    __syncthreads();
    if (const int j = threadIdx.y; j < 8) {
      ks[j][part] = start + j < keys ? k[(start + j) * 4 + part] : float4{};
      vs[j][part] = start + j < keys ? v[(start + j) * 4 + part] : float4{};
    }
    __syncthreads();
    float scores[8], before = most;
    for (int j = 0; j < 8; ++j) {
      const float4 key = ks[j][part];
      float dot = mine.x * key.x + mine.y * key.y + mine.z * key.z + mine.w * key.w;
      dot += __shfl_xor_sync(~0u, dot, 1);
      dot += __shfl_xor_sync(~0u, dot, 2);
      most = fmaxf(most, scores[j] = start + j < keys ? dot / 4 : -INFINITY);
    }
    const float shrink = __expf(before - most);
    sum = {sum.x * shrink, sum.y * shrink, sum.z * shrink, sum.w * shrink};
    total *= shrink;
    for (int j = 0; j < 8; ++j) {
      const float weight = __expf(scores[j] - most);
      const float4 value = vs[j][part];
      sum = {sum.x + weight * value.x, sum.y + weight * value.y, sum.z + weight * value.z, sum.w + weight * value.w};
      total += weight;
    }
  }
  if (i < queries) out[i * 4 + part] = {sum.x / total, sum.y / total, sum.z / total, sum.w / total};
}
