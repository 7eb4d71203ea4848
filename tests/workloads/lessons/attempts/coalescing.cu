#define KERNEL __global__ void add_bias(float* out, const float* in, const float* bias, int rows, int n)
#define ADD(r, c) out[(r) * n + (c)] = in[(r) * n + (c)] + bias[c]

// Lazy: one thread walks in order | Loads are | Yours is 32,768
LAUNCH(1, 1, int rows, int n)
KERNEL {
  for (int r = 0; r < rows; ++r)
    for (int c = 0; c < n; ++c) ADD(r, c);
}

// Lazy: a block of one thread for each element | Stores are | Yours is 16,384
LAUNCH(dim3(n, rows), 1, int rows, int n)
KERNEL { ADD(blockIdx.y, blockIdx.x); }

// Lazy: the starter with atomics for stores | Stores are | Yours is 16,384
LAUNCH((rows + 31) / 32, 32, int rows, int n)
KERNEL {
  for (int c = 0; I < rows && c < n; ++c) atomicExch(&out[I * n + c], in[I * n + c] + bias[c]);
}
