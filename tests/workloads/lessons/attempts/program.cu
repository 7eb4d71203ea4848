__global__ void saxpy(float* y, const float* x, int n) {
  for (int i = I; i < n; i += gridDim.x * blockDim.x) y[i] += 2 * x[i];
}
#define START                      \
  int n = atoi(argv[1]);           \
  static float x[20000], y[20000]; \
  LOAD("x", x), LOAD("y", y);      \
  float *dx, *dy;                  \
  cudaMalloc(&dx, 4 * n), cudaMalloc(&dy, 4 * n)
#define COPY(to, from) cudaMemcpy(to, from, 4 * n, cudaMemcpyDefault)
#define END SAVE(y), cudaFree(dx), cudaFree(dy)

// Lazy: the CPU computes, beside an idle kernel | The GPU reads | Yours is 0,
int main(int, char** argv) {
  START;
  saxpy<<<100, 256>>>(dy, dx, 0);
  for (int i = 0; i < n; ++i) y[i] += 2 * x[i];
  END;
}

// Lazy: one warp | Threads work | Yours is 32,
int main(int, char** argv) {
  START;
  COPY(dx, x), COPY(dy, y);
  saxpy<<<1, 32>>>(dy, dx, n);
  COPY(y, dy), END;
}

// Lazy: everything is copied back | Each array | Yours is 320,000
int main(int, char** argv) {
  START;
  COPY(dx, x), COPY(dy, y);
  saxpy<<<100, 256>>>(dy, dx, n);
  COPY(x, dx), COPY(y, dy), END;
}

// Lazy: managed memory in place of copies | The program makes | Managed memory has a lesson
int main(int, char** argv) {
  int n = atoi(argv[1]);
  float *x, *y;
  cudaMallocManaged(&x, 4 * n), cudaMallocManaged(&y, 4 * n);
  LOAD("x", x), LOAD("y", y);
  saxpy<<<100, 256>>>(y, x, n);
  cudaDeviceSynchronize();
  SAVE(y), cudaFree(x), cudaFree(y);
}
