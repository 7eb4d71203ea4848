// Microbenchmarks in plain CUDA, written from the descriptions of the published ones that docs/accuracy.md lists.
// Usage: microbenchmarks NAME [KEY=VALUE...]. Prints one number, in the unit of the published figure.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <vector>

std::map<std::string, double> parameters;
cudaDeviceProp device;

int parameter(const char* key) { return static_cast<int>(parameters.at(key)); }

template <class T>
T* zeros(size_t count) {
  T* memory;
  cudaMalloc(&memory, count * sizeof(T));
  cudaMemset(memory, 0, count * sizeof(T));
  return memory;
}

template <class Launch>
double seconds(Launch launch) {
  cudaEvent_t start, stop;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  cudaEventRecord(start);
  launch();
  cudaEventRecord(stop);
  cudaEventSynchronize(stop);
  float milliseconds;
  cudaEventElapsedTime(&milliseconds, start, stop);
  return milliseconds / 1e3;
}

// What one more unit of work adds to a launch. Its overhead and its cold start cancel out.
template <class Launch>
double seconds_per_unit(int units, Launch launch) {
  launch(units);
  const double once = seconds([&] { launch(units); });
  return (seconds([&] { launch(2 * units); }) - once) / units;
}

template <class Launch>
double cycles_per_unit(int units, Launch launch) {
  return seconds_per_unit(units, launch) * device.clockRate * 1e3;
}

// One thread follows pointers through every 128-byte line of a footprint, in one random order.

__device__ size_t follow(size_t at, int steps) {
#pragma unroll 32
  for (int i = 0; i < steps; ++i) asm volatile("ld.global.u64 %0, [%0];" : "+l"(at));
  return at;
}

__global__ void chase(size_t at, int lap, int steps, long long* elapsed) {
  at = follow(at, lap);
  const long long start = clock64();
  at = follow(at, steps);
  elapsed[1] = at;
  elapsed[0] = clock64() - start;
}

double pointer_chase() {
  constexpr int kWordsPerLine = 16, kSteps = 4096;
  const int lines = static_cast<int>(parameters.at("footprint_kib") * 8);
  std::vector<size_t> order(lines), words(size_t(lines) * kWordsPerLine);
  std::iota(order.begin(), order.end(), 0);
  std::mt19937 random(1);
  for (int i = lines - 1; i > 0; --i) std::swap(order[i], order[random() % (i + 1)]);
  size_t* memory = zeros<size_t>(words.size());
  const auto address = [&](int i) { return reinterpret_cast<size_t>(memory + order[i % lines] * kWordsPerLine); };
  for (int i = 0; i < lines; ++i) words[order[i] * kWordsPerLine] = address(i + 1);
  cudaMemcpy(memory, words.data(), words.size() * sizeof(size_t), cudaMemcpyHostToDevice);
  long long *on_device = zeros<long long>(2), elapsed;
  chase<<<1, 1>>>(address(0), lines, kSteps, on_device);
  cudaMemcpy(&elapsed, on_device, sizeof elapsed, cudaMemcpyDeviceToHost);
  return double(elapsed) / kSteps;
}

// Streams of doubles, one element a thread. Shared memory that is never used holds the number of resident blocks down.

using Stream = void (*)(double*, const double*, const double*, const double*);
__device__ int element() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void init(double* a, const double*, const double*, const double*) { a[element()] = 0.23; }
__global__ void load(double* a, const double* b, const double*, const double*) {
  if (b[element()] == 123.0) a[element()] = 1;
}
__global__ void scale(double* a, const double* b, const double*, const double*) { a[element()] = 1.2 * b[element()]; }
__global__ void triad(double* a, const double* b, const double* c, const double* d) {
  a[element()] = b[element()] * d[element()] + c[element()];
}
__global__ void empty() {}

double stream(Stream kernel, int arrays) {
  const int block = parameter("block");
  const int shared = int(device.sharedMemPerMultiprocessor / (parameter("blocks_per_sm") + 0.9));
  const int blocks = std::max(device.l2CacheSize, 16 << 20) / arrays * 2 / sizeof(double) / block;
  double* array[4] = {};
  for (int i = 0; i < std::max(arrays, 2); ++i) array[i] = zeros<double>(size_t(blocks) * block);
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared);
  const auto launch = [&] { kernel<<<blocks, block, shared>>>(array[0], array[1], array[2], array[3]); };
  launch();
  return 8.0 * blocks * block * arrays / (seconds(launch) - seconds([] { empty<<<1, 1>>>(); })) / 1e9;
}

// Many short launches, whose arrays stay in L2 while they are small.

__global__ void guarded_scale(double* a, const double* b, int count) {
  if (element() < count) a[element()] = 0.25 * b[element()];
}

double small_kernels() {
  const int count = parameter("elements");
  double *a = zeros<double>(count), *b = zeros<double>(count);
  const auto launch_twice = [&] {
    guarded_scale<<<(count + 255) / 256, 256>>>(a, b, count);
    guarded_scale<<<(count + 255) / 256, 256>>>(b, a, count);
  };
  launch_twice();
  return 2 * 16.0 * count / seconds(launch_twice) / 1e9;
}

// One block on each SM reads the same buffer over and over.

template <int kBlock>
__global__ void reread(const float* buffer, int half, int laps, float* out) {
  float sum = 0;
  for (int lap = 0; lap < laps; ++lap) {
    asm volatile("" ::: "memory");
    const float* at = buffer + threadIdx.x;
    const float* end = buffer + half;
    for (; at + 7 * kBlock < end; at += 8 * kBlock) {
      for (int i = 0; i < 8 * kBlock; i += kBlock) sum += at[i] * at[i + half];
    }
    for (; at < end; at += kBlock) sum += at[0] * at[half];
  }
  if (sum == 123) *out = sum;
}

double all_sms_reread() {
  const int count = parameter("footprint_kib") * 256;
  float* buffer = zeros<float>(count);
  const double time = seconds_per_unit(std::max(1, (1 << 16) / count), [&](int laps) {
    (parameter("block") == 256 ? reread<256> : reread<512>)<<<device.multiProcessorCount, parameter("block")>>>(
        buffer, count / 2, laps, buffer);
  });
  return 4.0 * count * device.multiProcessorCount / time / 1e9;
}

// Strided loads that all hit L1.

template <class T>
__global__ void strided(const T* buffer, int stride, int laps, T* out) {
  const T* own = buffer + threadIdx.x % 64 * stride;
  T sum = 0;
#pragma unroll 1
  for (int lap = 0; lap < laps; ++lap) {
    asm volatile("" ::: "memory");
    for (int i = 0; i < 32; i += 8) sum += own[i] * own[i + 4];
  }
  if (sum == 123) *out = sum;
}

template <class T>
double stride_cycles() {
  T* buffer = zeros<T>(8192);
  return cycles_per_unit(64, [&](int laps) { strided<<<1, 1024>>>(buffer, parameter("stride"), laps, buffer); }) /
         (32 * 8);
}

// Chains of dependent operations in one block.

template <int kChains, class Step>
__global__ void chains(int laps, double* out, Step step) {
  double x[kChains];
  for (int chain = 0; chain < kChains; ++chain) x[chain] = threadIdx.x + chain;
  for (int lap = 0; lap < laps; ++lap) {
#pragma unroll
    for (int i = 0; i < 32 * kChains; ++i) x[i % kChains] = step(x[i % kChains]);
  }
  for (int chain = 0; chain < kChains; ++chain) out[chain] = x[chain];
}

struct Fma {
  __device__ double operator()(double x) const { return 0.9 * x + 0.5; }
};
struct Divide {
  __device__ double operator()(double x) const { return 0.1 / (x + 0.2); }
};
struct Root {
  __device__ double operator()(double x) const { return sqrt(x + 0.2); }
};
struct Barrier {
  __device__ double operator()(double x) const { return __syncthreads(), x; }
};
struct Shuffle {
  __device__ double operator()(double x) const {
    return __longlong_as_double(__shfl_down_sync(~0u, unsigned(__double_as_longlong(x)), 1));
  }
};

template <int kChains, class Step>
double cycles_per_step(int threads) {
  double* out = zeros<double>(kChains);
  return cycles_per_unit(8, [&](int laps) { chains<kChains><<<1, threads>>>(laps, out, Step{}); }) / (32 * kChains);
}

template <class Step>
double cycles_per_warp_op() {
  const int warps = parameter("warps");
  return (parameter("chains") == 1 ? cycles_per_step<1, Step>(32 * warps) : cycles_per_step<2, Step>(32 * warps)) /
         warps;
}

// Every thread adds to one word.

template <class T>
__global__ void add_to_one_word(T* word, int laps) {
#pragma unroll 16
  for (int lap = 0; lap < laps; ++lap) atomicAdd(word, T(1));
}

template <class T>
double atomic_cycles() {
  T* word = zeros<T>(1);
  return cycles_per_unit(32,
                         [&](int laps) { add_to_one_word<<<parameter("blocks"), parameter("threads")>>>(word, laps); });
}

int main(int argc, char** argv) {
  const std::map<std::string, double (*)()> benchmarks{
      {"pointer_chase", pointer_chase},
      {"init", [] { return stream(init, 1); }},
      {"read", [] { return stream(load, 1); }},
      {"scale", [] { return stream(scale, 2); }},
      {"triad", [] { return stream(triad, 4); }},
      {"small_kernels", small_kernels},
      {"all_sms_reread", all_sms_reread},
      {"float_stride", stride_cycles<float>},
      {"double_stride", stride_cycles<double>},
      {"fp64_fma", cycles_per_warp_op<Fma>},
      {"fp64_divide", cycles_per_warp_op<Divide>},
      {"fp64_sqrt", cycles_per_warp_op<Root>},
      {"barrier", [] { return cycles_per_step<1, Barrier>(parameter("threads")); }},
      {"shuffle", [] { return cycles_per_step<1, Shuffle>(parameter("threads")); }},
      {"atomic_add_int", atomic_cycles<int>},
      {"atomic_add_float", atomic_cycles<float>},
  };
  if (argc < 2 || benchmarks.count(argv[1]) == 0) return std::fprintf(stderr, "usage: NAME [KEY=VALUE...]\n"), 2;
  for (const std::string setting : std::vector<std::string>(argv + 2, argv + argc)) {
    parameters[setting.substr(0, setting.find('='))] = std::atof(setting.c_str() + setting.find('=') + 1);
  }
  cudaGetDeviceProperties(&device, 0);
  std::printf("%g\n", benchmarks.at(argv[1])());
  return cudaGetLastError() != cudaSuccess;
}
