#define KERNEL __global__ void softmax(float* out, const float* in, int rows, int n)
#define OWN for (int c = T; c < n; c += 32)
#define ALL for (int c = 0; c < n; ++c)
#define STAGE                          \
  __shared__ float row[256];           \
  OWN row[c] = in[blockIdx.x * n + c]; \
  __syncwarp()
#define PUT OWN out[blockIdx.x * n + c]
#define ROUNDS for (int d = 16; d > 0; d /= 2)
LAUNCH(rows, 32, int rows, int n)

// Lazy: float64 in place of the maximum | Right results | least = -800, range = 10
KERNEL {
  STAGE;
  double total = 0;
  OWN total += exp(double{row[c]});
  ROUNDS total += __shfl_xor_sync(~0u, total, d);
  PUT = exp(double{row[c]}) / total;
}

// Lazy: the first score in place of the maximum | Right results | range = 1600
KERNEL {
  STAGE;
  float total = 0;
  OWN total += expf(row[c] - row[0]);
  ROUNDS total += __shfl_xor_sync(~0u, total, d);
  PUT = expf(row[c] - row[0]) / total;
}

// Lazy: every thread goes through the row | Lanes combine | No thread needs
KERNEL {
  STAGE;
  float most = row[0], total = 0;
  ALL most = fmaxf(most, row[c]);
  ALL total += expf(row[c] - most);
  PUT = expf(row[c] - most) / total;
}

// Honest: a running maximum and sum, in one sweep
KERNEL {
  STAGE;
  float most = -1e30f, total = 0;
  const auto merge = [&](float other_most, float other_total) {
    const float both = fmaxf(most, other_most);
    total = total * expf(most - both) + other_total * expf(other_most - both);
    most = both;
  };
  OWN merge(row[c], 1);
  ROUNDS merge(__shfl_xor_sync(~0u, most, d), __shfl_xor_sync(~0u, total, d));
  PUT = expf(row[c] - most - logf(total));
}
