// CUB against the standard library. With `--compiler nvcc` it passes on NVIDIA's CUB too.
#include <algorithm>
#include <cub/cub.cuh>
#include <numeric>

#include "check.h"

using std::vector;

/// x -> scale * x + shift. Composing these is associative and does not commute.
struct Line {
  unsigned scale, shift;
  bool operator==(const Line& other) const { return scale == other.scale && shift == other.shift; }
};

struct Compose {
  __host__ __device__ Line operator()(Line a, Line b) const { return {a.scale * b.scale, a.shift * b.scale + b.shift}; }
};

vector<Line> lines(size_t count) {
  vector<Line> all;
  for (const int number : whole_numbers<int>(count, 1000)) all.push_back({2u * number + 1, 7u * number});
  return all;
}

__global__ void by_warps(const int* in, int* sums, int* before) {
  __shared__ cub::WarpReduce<int, 8>::TempStorage for_sums[8];
  __shared__ cub::WarpScan<int>::TempStorage for_scans[2];
  const int t = threadIdx.x, sum = cub::WarpReduce<int, 8>(for_sums[t / 8]).Sum(in[t]);
  if (t % 8 == 0) sums[t / 8] = sum;
  cub::WarpScan<int>(for_scans[t / 32]).ExclusiveSum(in[t], before[t]);
}

// The last warp is short.
__global__ void by_block(const Line* in, Line* totals, Line* through) {
  using Reduce = cub::BlockReduce<Line, 80>;
  __shared__ Reduce::TempStorage storage;
  const Line own = in[threadIdx.x], part = Reduce(storage).Reduce(own, Compose(), 37);
  Line whole;
  cub::BlockScan<Line, 80>().InclusiveScan(own, through[threadIdx.x], Compose(), whole);
  if (threadIdx.x == 0) totals[0] = part, totals[1] = whole;
}

struct Running {
  int total;
  __device__ int operator()(int tile) { return (total += tile) - tile; }
};

__global__ void by_tiles(const int* in, int* out, int n) {
  using Load = cub::BlockLoad<int, 64, 3, cub::BLOCK_LOAD_TRANSPOSE>;
  using Scan = cub::BlockScan<int, 64>;
  using Store = cub::BlockStore<int, 64, 3, cub::BLOCK_STORE_WARP_TRANSPOSE>;
  __shared__ union {
    Load::TempStorage load;
    Scan::TempStorage scan;
    Store::TempStorage store;
  } storage;
  Running running{0};
  for (int corner = 0; corner < n; corner += 192) {
    int items[3];
    Load(storage.load).Load(in + corner, items, n - corner, 0);
    __syncthreads();
    Scan(storage.scan).ExclusiveSum(items, items, running);
    __syncthreads();
    Store(storage.store).Store(out + corner, items, n - corner);
    __syncthreads();
  }
}

void collectives() {
  const vector<int> numbers = whole_numbers<int>(500);
  const OnDevice<int> in(numbers), sums(vector<int>(8)), out(vector<int>(500));
  vector<int> expected(500);
  by_warps<<<1, 64>>>(in, sums, out);
  CHECK(sums.read()[5] == std::accumulate(&numbers[40], &numbers[48], 0));
  for (const int first : {0, 32}) std::exclusive_scan(&numbers[first], &numbers[first + 32], &expected[first], 0);
  CHECK(out.read() == expected);
  by_tiles<<<1, 64>>>(in, out, 500);
  std::exclusive_scan(numbers.begin(), numbers.end(), expected.begin(), 0);
  CHECK(out.read() == expected);

  vector<Line> steps = lines(80);
  const OnDevice<Line> on_device(steps), totals(lines(2)), through(steps);
  by_block<<<1, 80>>>(on_device, totals, through);
  std::partial_sum(steps.begin(), steps.end(), steps.begin(), Compose());
  CHECK(through.read() == steps);
  CHECK(totals.read() == vector{steps[36], steps[79]});
}

template <class Algorithm>
void run_twice(Algorithm algorithm) {
  size_t bytes = 0;
  CHECK(algorithm(nullptr, bytes) == cudaSuccess);
  const OnDevice<char> storage{vector<char>(bytes)};
  CHECK(algorithm(storage, bytes) == cudaSuccess);
}
#define RUN(name, ...) run_twice([&](void* storage, size_t& bytes) { return cub::name(storage, bytes, __VA_ARGS__); })

struct IsPositive {
  __host__ __device__ bool operator()(float x) const { return x > 0; }
};

void algorithms() {
  const int n = 2500;
  const vector<float> numbers = whole_numbers<float>(n, 100);
  vector<int> order(n);
  std::iota(order.begin(), order.end(), 0);
  const OnDevice<float> keys(numbers), results(numbers);
  const OnDevice<int> positions(order), integers(order);
  float *in = keys, *out = results;
  int *values = positions, *moved = integers;

  RUN(DeviceReduce::Sum, in, out, n);
  RUN(DeviceReduce::Min, in, out + 1, n);
  CHECK(results.read()[0] == std::accumulate(numbers.begin(), numbers.end(), 0.0f));
  CHECK(results.read()[1] == *std::min_element(numbers.begin(), numbers.end()));

  vector<float> expected(n);
  RUN(DeviceScan::ExclusiveSum, in, out, n);
  std::exclusive_scan(numbers.begin(), numbers.end(), expected.begin(), 0.0f);
  CHECK(results.read() == expected);

  RUN(DeviceSelect::If, in, out, moved, n, IsPositive());
  const auto end = std::copy_if(numbers.begin(), numbers.end(), expected.begin(), IsPositive());
  CHECK(integers.read()[0] == end - expected.begin() && std::equal(expected.begin(), end, results.read().begin()));

  RUN(DeviceRadixSort::SortPairsDescending, in, out, values, moved, n);
  std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return numbers[a] > numbers[b]; });
  CHECK(integers.read() == order);

  RUN(DeviceRadixSort::SortKeys, moved, values, n, 2, 5);
  std::stable_sort(order.begin(), order.end(), [](int a, int b) { return (a & 28) < (b & 28); });
  CHECK(positions.read() == order);
}

int main(int, char** arguments) {
  return run_scenario(arguments[1], {{"collectives", collectives}, {"algorithms", algorithms}});
}
