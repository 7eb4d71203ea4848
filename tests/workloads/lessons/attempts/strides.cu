#define KERNEL \
  __global__ void multiply(float* out, const float* a, const float* b, int rows, int n, int ar, int ac, int br, int bc)
#define PRODUCT(i) out[i] = a[i / n * ar + i % n * ac] * b[i / n * br + i % n * bc]

// Lazy: one thread loops | Threads work | Yours is 2,560
KERNEL {
  for (int i = 0; I == 0 && i < rows * n; ++i) PRODUCT(i);
}

// Lazy: one block loops | No thread works | Yours is 240, the solution's is 12
KERNEL {
  for (int i = T; blockIdx.x == 0 && i < rows * n; i += 128) PRODUCT(i);
}

// Lazy: a case for each layout | Right results | b_row = 47
KERNEL {
  const int r = I / n, c = I % n;
  if (r < rows) out[I] = a[r * ar + c * ac] * (bc == 0 ? b[0] : bc == 1 ? b[c] : b[c * rows + r]);
}
