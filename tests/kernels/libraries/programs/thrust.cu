#include <thrust/binary_search.h>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/random.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <list>
#include <numeric>
#include <sstream>

#include "check.h"

using namespace std;
using namespace thrust::placeholders;
using Ints = vector<int>;
using DeviceInts = thrust::device_vector<int>;

#define ALL(range) (range).begin(), (range).end()

/// Around a warp, a block, and a scan's chunk.
constexpr int kSizes[] = {0, 1, 33, 256, 1025, 2500};

void containers() {
  thrust::host_vector<int> h(4, 7);
  DeviceInts d = h;
  d[1] = 5, d[2] += 3, d[3] = d[1], d[0]++;
  CHECK(d == Ints{8, 5, 10, 5} && d[2] == 10 && d.back() + d.front() == 13);
  d.push_back(1);
  d.resize(7);
  d.erase(d.begin() + 1, d.begin() + 3);
  d.insert(d.begin() + 1, 2, 9);
  h = d;
  CHECK(h == Ints{8, 9, 9, 5, 1, 0, 0});
  const int* before = thrust::raw_pointer_cast(&d[0]);
  d = thrust::host_vector<int>{1, 2, 3};
  CHECK(d.data().get() == before && d.size() == 3);

  const list<double> halves{0.5, 1.5};
  const thrust::device_vector<float> converted(ALL(halves)), widened = d;
  ostringstream text;
  thrust::copy(ALL(converted), ostream_iterator<float>(text, " "));
  thrust::copy(widened.rbegin(), widened.rend(), ostream_iterator<float>(text, " "));
  text << widened[0];
  CHECK(text.str() == "0.5 1.5 3 2 1 1");

  const OnDevice<int> plain({3, 1, 2});
  const thrust::device_ptr<int> wrapped = thrust::device_pointer_cast<int>(plain);
  CHECK(thrust::reduce(wrapped, wrapped + 3) == 6);
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  thrust::sort(thrust::cuda::par.on(stream), plain + 0, plain + 3);
  CHECK(plain.read() == Ints{1, 2, 3});
}

struct AddInto {
  template <class Tuple>
  __device__ void operator()(Tuple t) {
    thrust::get<1>(t) += thrust::get<0>(t);
  }
};

void transforms() {
  DeviceInts x(5), y(5, 1), out(5);
  thrust::sequence(ALL(x), 10, -2);
  thrust::transform(ALL(x), y.begin(), y.begin(), 2 * _1 + _2);
  thrust::for_each(ALL(x), [] __device__(int& value) { value /= 2; });
  thrust::for_each_n(thrust::make_zip_iterator(thrust::make_tuple(x.begin(), y.begin())), 5, AddInto());
  CHECK(x == Ints{5, 4, 3, 2, 1} && y == Ints{26, 21, 16, 11, 6});

  const DeviceInts map = Ints{3, 0, 4, 1, 2};
  thrust::gather(ALL(map), x.begin(), out.begin());
  CHECK(out == Ints{2, 5, 1, 4, 3});
  thrust::scatter(ALL(x), map.begin(), out.begin());
  CHECK(out == Ints{4, 2, 1, 5, 3});
  thrust::replace(ALL(out), 1, 7);
  thrust::reverse(ALL(out));
  thrust::adjacent_difference(ALL(out), out.begin());
  CHECK(out == Ints{3, 2, 2, -5, 2});

  const auto squares =
      thrust::make_transform_iterator(thrust::make_counting_iterator(1), [] __device__(int i) { return i * i; });
  thrust::transform(squares, squares + 5, thrust::make_constant_iterator(1), out.begin(), thrust::minus<int>());
  CHECK(out == Ints{0, 3, 8, 15, 24});
  CHECK(thrust::make_permutation_iterator(out.begin(), map.begin())[2] == 24);

  thrust::host_vector<int> h(3);
  thrust::generate(ALL(h), [next = 0]() mutable { return ++next; });
  CHECK(h == Ints{1, 2, 3});
}

void reductions() {
  for (const int n : kSizes) {
    const Ints h = whole_numbers<int>(n, 50);
    const DeviceInts d = h;
    CHECK(thrust::reduce(ALL(d), 0.5) == accumulate(ALL(h), 0.5));
    CHECK(thrust::transform_reduce(ALL(d), thrust::square<int>(), 3, thrust::plus<int>()) ==
          inner_product(ALL(h), h.begin(), 3));
    CHECK(thrust::inner_product(ALL(d), d.rbegin(), 0) == inner_product(ALL(h), h.rbegin(), 0));
    CHECK(thrust::count(ALL(d), 7) == count(ALL(h), 7));
    CHECK(thrust::find(ALL(d), 7) - d.begin() == find(ALL(h), 7) - h.begin());
    const auto [least, most] = thrust::minmax_element(ALL(d));
    CHECK(least - d.begin() == min_element(ALL(h)) - h.begin() && most - d.begin() == max_element(ALL(h)) - h.begin());
  }
}

/// x -> a x + b. Composing is associative but not commutative, so a scan that swaps its operands fails.
using Line = thrust::pair<unsigned, unsigned>;
struct Compose {
  __host__ __device__ Line operator()(Line f, Line g) const {
    return {g.first * f.first, g.first * f.second + g.second};
  }
};

void check_scan_of_lines(int n) {
  vector<Line> lines;
  for (const int value : whole_numbers<int>(n)) lines.push_back({2 * value + 1, value + lines.size()});
  thrust::device_vector<Line> d = lines;
  thrust::inclusive_scan(ALL(d), d.begin(), Compose());
  partial_sum(ALL(lines), lines.begin(), Compose());
  CHECK(d == lines);
}

void long_scan() { check_scan_of_lines(256 * 1024 + 5); }

void scans() {
  for (const int n : kSizes) {
    check_scan_of_lines(n);
    Ints h = whole_numbers<int>(n), keys = whole_numbers<int>(n, 1), run_keys, sums, through, before;
    for (int i = 0; i < n; ++i) {
      if (i == 0 || keys[i] != keys[i - 1]) run_keys.push_back(keys[i]), sums.push_back(0);
      before.push_back(sums.back() + 5);
      through.push_back(sums.back() += h[i]);
    }
    DeviceInts d = h, d_keys = keys, out(n), keys_out(n);
    CHECK(thrust::inclusive_scan_by_key(ALL(d_keys), d.begin(), out.begin()) == out.end() && out == through);
    CHECK(thrust::exclusive_scan_by_key(ALL(d_keys), d.begin(), out.begin(), 5) == out.end() && out == before);
    const auto ends = thrust::reduce_by_key(ALL(d_keys), d.begin(), keys_out.begin(), out.begin());
    CHECK(DeviceInts(keys_out.begin(), ends.first) == run_keys && DeviceInts(out.begin(), ends.second) == sums);
    thrust::exclusive_scan(ALL(d), d.begin(), 5);
    Ints on_host = h;
    thrust::exclusive_scan(ALL(on_host), on_host.begin(), 5);
    exclusive_scan(ALL(h), h.begin(), 5);
    CHECK(d == h && on_host == h);
  }
}

void compaction() {
  for (const int n : kSizes) {
    Ints h = whole_numbers<int>(n, 2), positive;
    DeviceInts d = h, out(n);
    out.erase(thrust::copy_if(ALL(d), out.begin(), _1 > 0), out.end());
    copy_if(ALL(h), back_inserter(positive), [](int x) { return x > 0; });
    CHECK(out == positive);
    d.erase(thrust::remove(ALL(d), 0), d.end());
    h.erase(remove(ALL(h), 0), h.end());
    d.erase(thrust::unique(ALL(d)), d.end());
    h.erase(unique(ALL(h)), h.end());
    CHECK(d == h);
    CHECK(thrust::stable_partition(ALL(d), _1 < 0) - d.begin() ==
          stable_partition(ALL(h), [](int x) { return x < 0; }) - h.begin());
    CHECK(d == h);
  }
}

__global__ void sort_rows(int* rows) { thrust::sort(thrust::seq, rows + 3 * threadIdx.x, rows + 3 * threadIdx.x + 3); }

void sorting() {
  for (const int n : kSizes) {
    Ints h = whole_numbers<int>(n, 40), order(n), lower, upper;
    DeviceInts d = h, keys = h, values(n), out(3);
    thrust::sequence(ALL(values));
    thrust::sort_by_key(ALL(keys), values.begin(), thrust::greater<int>());
    iota(ALL(order), 0);
    stable_sort(ALL(order), [&](int i, int j) { return h[i] > h[j]; });
    CHECK(values == order);

    Ints on_host = h;
    thrust::sort(ALL(on_host));
    thrust::sort(ALL(d));
    sort(ALL(h));
    CHECK(d == h && on_host == h && thrust::is_sorted(ALL(d)) && thrust::is_sorted(ALL(keys)) == (n < 2));

    const Ints wanted{-99, 3, 99};
    const DeviceInts d_wanted = wanted;
    for (const int value : wanted) lower.push_back(lower_bound(ALL(h), value) - h.begin());
    thrust::lower_bound(ALL(d), ALL(d_wanted), out.begin());
    CHECK(out == lower && thrust::upper_bound(ALL(d), 3) - d.begin() == upper_bound(ALL(h), 3) - h.begin());

    Ints merged(n + 3);
    merge(ALL(h), ALL(wanted), merged.begin());
    out.resize(n + 3);
    CHECK(thrust::merge(ALL(d), ALL(d_wanted), out.begin()) == out.end() && out == merged);
  }
  DeviceInts rows = Ints{3, 1, 2, 9, 8, 7};
  sort_rows<<<1, 2>>>(rows.data().get());
  CHECK(rows == Ints{1, 2, 3, 7, 8, 9});
}

void random_numbers() {
  const int n = 4096;
  const auto engine_at = [](int i) {
    thrust::default_random_engine engine;
    engine.discard(i);
    return engine;
  };
  vector<unsigned> expected(n);
  generate(ALL(expected), minstd_rand());
  thrust::device_vector<unsigned> bits(n);
  thrust::tabulate(ALL(bits), [=](int i) { return engine_at(i)(); });
  CHECK(bits == expected);

  thrust::device_vector<float> x(n);
  thrust::tabulate(ALL(x), [=](int i) {
    auto engine = engine_at(i);
    return thrust::normal_distribution<float>(0, 2)(engine);
  });
  // Both bounds are four standard errors.
  CHECK(fabs(thrust::reduce(ALL(x)) / n) < 4 * 2 / sqrt(n));
  CHECK(fabs(thrust::inner_product(ALL(x), x.begin(), 0.0f) / n - 4) < 4 * 4 * sqrt(2.0 / n));
  // NVIDIA's Thrust takes the normal quantile of each draw. These are from Python's statistics.NormalDist.
  thrust::default_random_engine on_host;
  const double quantiles[] = {-8.1608296, -2.7439906, 0.5136994};
  for (int i = 0; i < 3; ++i) {
    CHECK(fabs(x[i] - quantiles[i]) < 1e-5);
    CHECK(fabs(thrust::normal_distribution<double>(0, 2)(on_host) - quantiles[i]) < 1e-7);
  }

  thrust::default_random_engine engine;
  Ints faces(7);
  for (int i = 0; i < 6000; ++i) ++faces.at(thrust::uniform_int_distribution<int>(1, 6)(engine));
  CHECK(faces[0] == 0 && *min_element(faces.begin() + 1, faces.end()) > 880);
}

void exceptions() {
  try {
    DeviceInts too_large(1ULL << 45);
  } catch (const std::bad_alloc&) {
    puts("bad_alloc");
  }
  try {
    Ints on_host(4);
    thrust::fill(thrust::device, on_host.data(), on_host.data() + 4, 1);
  } catch (const thrust::system_error& error) {
    puts(error.code().value() == cudaErrorIllegalAddress ? "illegal address" : error.what());
  }
}

int main(int, char** argv) {
  return run_scenario(argv[1], {{"containers", containers},
                                {"transforms", transforms},
                                {"reductions", reductions},
                                {"scans", scans},
                                {"long_scan", long_scan},
                                {"compaction", compaction},
                                {"sorting", sorting},
                                {"random_numbers", random_numbers},
                                {"exceptions", exceptions}});
}
