// The first argument names a case. Each prints what the host gets to see.
#include <sys/resource.h>

#include <cstdio>
#include <string>

constexpr int kCount = 1 << 21;  // A launch over so many is large.

__device__ int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int total;

__global__ void reversed(int* to) { to[thread()] = kCount - 1 - thread(); }
__global__ void ramp(float* to) { to[thread()] = thread() * 0.5F; }
__global__ void add(float* to, const float* a, const float* b) { to[thread()] = a[thread()] + b[thread()]; }
__global__ void add_in_turns(float* a, float* b, const float* from) {
  (blockIdx.x % 2 == 0 ? a : b)[thread()] = from[thread()] + 1;
}
__global__ void gather(float* to, const float* from, const int* at) { to[thread()] = from[at[thread()]]; }  // gather
__global__ void truncate(int* to, const float* from) { to[thread()] = static_cast<int>(from[thread()]) + 1; }
__global__ void show(const float* from) { printf("shown %g\n", *from); }  // show
__global__ void count_large(int* counts, const float* from) {
  if (from[thread()] > 5) {  // branch
    atomicAdd(&counts[1], 1);
    atomicAdd(&total, 1);
  }
}

struct Flags {
  int* each[4];
};
__global__ void flag_in_table(int* const* flags, const float* from) {
  if (from[9] > 1) *flags[1] = 1;
}
__global__ void flag_in_list(Flags flags, const float* from) {
  if (from[9] > 1) *flags.each[threadIdx.x % 2] = 1;
}
__global__ void store(float* to, float value) { *to = value; }
__global__ void pass_on(float* to, const float* from) { store<<<1, 1>>>(to, *from); }  // parent

template <class T = float>
T* allocate(size_t count = kCount) {
  T* memory = nullptr;
  return cudaMalloc(&memory, count * sizeof(T)) == cudaSuccess ? memory : nullptr;
}

template <class T>
T read(const T* from) {
  T value;
  cudaMemcpy(&value, from, sizeof value, cudaMemcpyDeviceToHost);  // read
  return value;
}

#define LARGE(kernel) kernel<<<kCount / 256, 256>>>
#define SMALL(kernel) kernel<<<1, 32>>>

void tracking(float* unknown) {
  float* pool = allocate(3 * kCount);
  SMALL(ramp)(pool);
  SMALL(ramp)(pool + 2 * kCount + 32);
  printf("small %g\n", read(pool + 3));
  LARGE(ramp)(pool + 32);  // A repeat, which ends just before the second.
  LARGE(ramp)(pool + kCount + 32);
  printf("neighbours %g %g\n", read(pool + 31), read(pool + 2 * kCount + 33));
  printf("ends %g %g\n", read(pool + 32), read(pool + 2 * kCount + 31));
  SMALL(ramp)(pool + 64);
  printf("overwritten %g %g\n", read(pool + 95), read(pool + 96));
  cudaMemcpy(pool + 1, pool + 95, 8, cudaMemcpyDeviceToDevice);
  printf("copied %g %g\n", read(pool + 1), read(pool + 2));
  cudaMemset(pool + 2, 0, 4);
  printf("filled %g\n", read(pool + 2));
  SMALL(add)(pool, unknown, pool + 64);
  printf("derived %g\n", read(pool));
  printf("widths %g %d\n", read(reinterpret_cast<double*>(unknown)), read(reinterpret_cast<int*>(unknown)));
  SMALL(show)(unknown);
}

/// One store takes two pointers in turn, so a launch in which they lie otherwise is no repeat.
void pointers_apart(float* unknown) {
  float* pool = allocate(3 * kCount);
  LARGE(add_in_turns)(pool, pool + 256, unknown);
  cudaMemset(pool, 0, 3 * kCount * sizeof(float));
  LARGE(add_in_turns)(pool, pool + 2 * kCount, unknown);
  printf("apart %g %g %g\n", read(pool), read(pool + 256), read(pool + 2 * kCount + 256));
}

void indices(float* unknown) {
  int* at = allocate<int>();
  LARGE(reversed)(at);
  printf("index %d\n", read(at));
  LARGE(gather)(allocate(), unknown, at);
}

void steering(float* unknown) {
  int* counts = allocate<int>(2);
  cudaMemset(counts, 0, 2 * sizeof(int));
  LARGE(count_large)(counts, unknown);
  int in_variable = 0;
  cudaMemcpyFromSymbol(&in_variable, total, sizeof(int));
  printf("counts %d %d\n", read(counts + 1), in_variable);
  int* at = allocate<int>();
  LARGE(truncate)(at, unknown);
  LARGE(gather)(allocate(), unknown, at);
}

void loaded_pointers(float* unknown) {
  const Flags flags{{allocate<int>(1), allocate<int>(1), allocate<int>(1), allocate<int>(1)}};
  for (int* flag : flags.each) cudaMemset(flag, 0, sizeof(int));
  int** table = allocate<int*>(2);
  cudaMemcpy(table, flags.each, 2 * sizeof(int*), cudaMemcpyHostToDevice);
  SMALL(flag_in_table)(table, unknown);
  printf("table %d %d\n", read(flags.each[1]), read(flags.each[2]));
  SMALL(flag_in_list)({{flags.each[2], flags.each[3]}}, unknown);
  printf("list %d\n", read(flags.each[2]));
}

void managed(float* unknown) {
  float* both = nullptr;
  cudaMallocManaged(&both, kCount * sizeof(float));
  LARGE(ramp)(both);
  cudaDeviceSynchronize();
  printf("own %g\n", both[kCount - 2]);
  SMALL(add)(both, unknown, unknown);  // to the host
  cudaDeviceSynchronize();
  printf("derived %g\n", both[0]);
}

void chain(float* unknown) {
  float* arrays[] = {unknown, allocate(), allocate(), allocate(), allocate(), allocate(), allocate()};
  for (int step = 0; step < 14; ++step) LARGE(add)(arrays[(step + 1) % 7], arrays[step % 7], unknown);
}

void sixty_gigabytes() {
  constexpr int kPiece = 20'000'000;
  for (int piece = 0; piece < 3000; ++piece) {
    float* memory = allocate(kPiece / sizeof(float));
    if (piece % 2 == 0) cudaMemset(memory, 0, kPiece);
    if (piece % 100 == 1) LARGE(ramp)(memory);
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  printf("host %ld\n", usage.ru_maxrss / 1000 / 1000);
  printf("more %s\n", allocate(10'000'000'000) == nullptr ? cudaGetErrorName(cudaGetLastError()) : "fits");
}

int main(int, char** arguments) {
  const std::string name = arguments[1];
  float* unknown = allocate();
  LARGE(ramp)(unknown);
  if (name == "tracking") tracking(unknown);
  if (name == "pointers_apart") pointers_apart(unknown);
  if (name == "indices") indices(unknown);
  if (name == "steering") steering(unknown);
  if (name == "loaded_pointers") loaded_pointers(unknown);
  if (name == "child") SMALL(pass_on)(allocate(), unknown);
  if (name == "managed") managed(unknown);
  if (name == "chain") chain(unknown);
  if (name == "sixty_gigabytes") sixty_gigabytes();
  if (name == "truth" && read(reinterpret_cast<bool*>(unknown))) puts("went on");
  if (name == "overrun") LARGE(ramp)(unknown + 32);
  if (name == "astray") LARGE(gather)(allocate(), unknown - 1, reinterpret_cast<int*>(unknown));
  cudaDeviceReset();
}
