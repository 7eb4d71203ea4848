// Kernels whose values are known, and some with planted bugs. Tests find a line by the comment at its end.
#include "scenarios.h"

__global__ void twice(float* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] *= 2;
}

void managed() {
  Managed<float> x(1000);
  for (int i = 0; i < 1000; ++i) x[i] = i;
  twice<<<4, 256>>>(x, 1000);
  printf("%g", x[999]);
}

__global__ void rotate_left(unsigned x, unsigned* out) {
  out[0] = x << 24 | x >> 8;
  asm("shf.l.wrap.b32 %0, %1, %1, 24;" : "=r"(out[1]) : "r"(x));
}

void rotate() {
  Managed<unsigned> out(2);
  rotate_left<<<1, 1>>>(0x12345678, out);
  printf("%x %x", out[0], out[1]);
}

__global__ void from_first_lane(int* out) {
  int value;
  if (threadIdx.x == 0) value = 1234;
  out[threadIdx.x] = __shfl_sync(0xffffffff, value, 0);
}

void broadcast() {
  Managed<int> out(32);
  from_first_lane<<<1, 32>>>(out);
  int right = 0;
  for (int lane = 0; lane < 32; ++lane) right += out[lane] == 1234;
  printf("%d", right);
}

__device__ __noinline__ void print_again() { printf("%d %.2f %lld %s\n", -7, 2.5f, 1ll << 40, "again"); }

__global__ void print_twice() {
  printf("%d %.2f %lld %s\n", -7, 2.5f, 1ll << 40, "first");
  print_again();
}

void print() {
  print_twice<<<1, 1>>>();
  puts("launched");
  cudaDeviceSynchronize();
  puts("synchronized");
}

__global__ void read_then_meet(const float* x, float* sum) {
  const float value = x[threadIdx.x];  // overrun
  __syncthreads();
  atomicAdd(sum, value);
}

void overrun() {
  Managed<float> x(16), sum;
  read_then_meet<<<1, 32>>>(x, sum);
  show(cudaGetLastError());
  show(cudaDeviceSynchronize());
  show(cudaGetLastError());
  show(cudaGetLastError());
  void* more;
  show(cudaMalloc(&more, 4));
  show(cudaDeviceReset());
  show(cudaMalloc(&more, 4));
}

__global__ void count_under_lock(int* lock, volatile int* counter, bool releases) {
  while (atomicCAS(lock, 0, 1) != 0) continue;  // spins
  __threadfence();
  *counter = *counter + 1;
  __threadfence();
  if (releases) atomicExch(lock, 0);
}

template <bool Releases>
void use_lock() {
  Managed<int> lock, counter;
  count_under_lock<<<2, 32>>>(lock, counter.data, Releases);
  printf("%d", counter[0]);
}

__global__ void insist(int value) {
  assert(value > 0);  // asserts
}

void assertion() {
  insist<<<1, 1>>>(0);
  show(cudaDeviceSynchronize());
}

__constant__ int weights[3] = {1, 2, 3};
__device__ int total = 100;
__managed__ int scale = 2;
__managed__ float shared_with_host[2];

__global__ void weigh() {
  total += scale * (weights[0] + weights[1] + weights[2]);
  ++scale;
}

void symbols() {
  const int ten = 10;
  int result = 0;
  cudaMemcpyToSymbol(weights, &ten, sizeof(int), sizeof(int));
  scale += 1;
  weigh<<<1, 1>>>();
  cudaMemcpyFromSymbol(&result, total, sizeof(int));
  shared_with_host[1] = 21;
  twice<<<1, 2>>>(shared_with_host, 2);
  cudaDeviceSynchronize();
  printf("%d %d %g ", result, scale, shared_with_host[1]);
  show(cudaMemcpyToSymbol("weights", &ten, sizeof(int)));
  show(cudaMemcpyToSymbol(total, &ten, 8));
}

__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ int negated(int n) { return -n; }
__device__ int (*functions[])(int) = {fibonacci, negated};

template <class Function>
__global__ void apply(int* out, Function function) {
  extern __shared__ int staged[];
  staged[threadIdx.x] = function(functions[threadIdx.x](10));
  __syncthreads();
  out[threadIdx.x] = staged[1 - threadIdx.x];
}

void calls() {
  Managed<int> out(2);
  const int offset = 1000;
  apply<<<1, 2, 2 * sizeof(int)>>>(out.data, [=] __device__(int n) { return n + offset; });
  printf("%d %d", out[0], out[1]);
}

/// Overloads for every kind of argument, compiled for both sides.
__host__ __device__ void evaluate(float x, double y, int i, double* out) {
  int exponent, quotient;
  float whole;
  const double values[] = {pow(x, 3) + exp(i),
                           std::pow(x, x),
                           std::log(i),
                           sqrt(i) + sqrtf(x),
                           atan2(i, y),
                           std::erf(x),
                           fmod(y, i),
                           std::cbrt(y),
                           frexp(x, &exponent),
                           double(exponent),
                           modff(x, &whole),
                           whole,
                           remquo(29.0, y, &quotient),
                           double(quotient & 7),
                           round(-x),
                           double(lrint(x)),
                           min(x, i) + max(i, 1u),
                           abs(-i) + abs(-x),
                           rsqrt(y),
                           normcdf(y),
                           sinpi(y),
                           ldexp(x, i),
                           fma(x, y, i),
                           double(isnan(x) + std::isinf(y / 0))};
  memcpy(out, values, sizeof(values));
}

__global__ void evaluate_on_device(float x, double y, int i, double* out) { evaluate(x, y, i, out); }

void math() {
  Managed<double> out(24);
  double expected[24];
  evaluate(2.5f, 1.25, 3, expected);
  evaluate_on_device<<<1, 1>>>(2.5f, 1.25, 3, out);
  int right = 0;
  for (int i = 0; i < 24; ++i) right += fabs(out[i] - expected[i]) <= 1e-6 * fabs(expected[i]);
  printf("%d", right);
}

__global__ void use_intrinsics(int* out, int x, float f) {
  const int lane = threadIdx.x;
  const int values[] = {__popc(x),
                        __clz(x),
                        __ffs(x),
                        __ffs(0),
                        int(__byte_perm(x, 0, 0x0123) >> 16),
                        __float2int_rn(f),
                        __float2int_ru(f),
                        __float2int_rz(f * 1e20f) == INT_MAX,
                        __syncthreads_count(lane < 5),
                        int(__ballot_sync(~0u, lane == 3)),
                        __reduce_add_sync(~0u, lane),
                        int(__shfl_down_sync(~0u, 1.0 * lane, 7)),
                        __mulhi(x, 1 << 24)};
  if (lane == 0) memcpy(out, values, sizeof(values));
}

void intrinsics() {
  Managed<int> out(13);
  use_intrinsics<<<1, 32>>>(out, 0x0F00, 2.5f);
  for (int i = 0; i < 13; ++i) printf("%d ", out[i]);
}

int main(int, char** argv) {
  return run_scenario(argv, {SCENARIO(managed),
                             SCENARIO(rotate),
                             SCENARIO(broadcast),
                             SCENARIO(print),
                             SCENARIO(overrun),
                             {"lock", use_lock<true>},
                             {"deadlock", use_lock<false>},
                             SCENARIO(assertion),
                             SCENARIO(symbols),
                             SCENARIO(calls),
                             SCENARIO(math),
                             SCENARIO(intrinsics)});
}
