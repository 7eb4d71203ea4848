#define KERNEL __global__ void attention(float* out, const float* q, const float* k, const float* v, int m, int n)
#define EACH for (int c = 0; c < 16; ++c)
#define QUERY(i)                                              \
  float query[16], sum[16] = {}, total = 0, most = -INFINITY; \
  EACH query[c] = i < m ? q[(i) * 16 + c] / 4 : 0
#define PUT(i) \
  if (i < m) EACH out[(i) * 16 + c] = sum[c] / total
LAUNCH((m + 31) / 32, 32, int m, int n)

/// Row j, by way of shared memory.
__device__ const float* shared_row(const float* rows, int j) {
  __shared__ float row[16];
  __syncthreads();
  if (T < 16) row[T] = rows[j * 16 + T];
  __syncthreads();
  return row;
}

__device__ float dot(const float* a, const float* b) {
  float sum = 0;
  EACH sum += a[c] * b[c];
  return sum;
}

// Lazy: one sweep, straight from global memory | A block reads | Bring a tile
KERNEL {
  QUERY(I);
  for (int j = 0; j < n; ++j) {
    const float score = dot(query, k + j * 16), shrink = expf(most - fmaxf(most, score));
    most = fmaxf(most, score);
    total = total * shrink + expf(score - most);
    EACH sum[c] = sum[c] * shrink + expf(score - most) * v[j * 16 + c];
  }
  PUT(I);
}

// Lazy: two sweeps over the keys | A block reads | Yours is 57,344
KERNEL {
  QUERY(I);
  for (int j = 0; j < n; ++j) most = fmaxf(most, dot(query, shared_row(k, j)));
  for (int j = 0; j < n; ++j) {
    const float weight = expf(dot(query, shared_row(k, j)) - most);
    const float* value = shared_row(v, j);
    total += weight;
    EACH sum[c] += weight * value[c];
  }
  PUT(I);
}

// Lazy: every score is kept | No score | scores[j] =
KERNEL {
  QUERY(I);
  float scores[400];
  for (int j = 0; j < n; ++j) most = fmaxf(most, scores[j] = dot(query, shared_row(k, j)));
  for (int j = 0; j < n; ++j) {
    const float* value = shared_row(v, j);
    total += expf(scores[j] - most);
    EACH sum[c] += expf(scores[j] - most) * value[c];
  }
  PUT(I);
}
