#include <curand.h>
#include <curand_kernel.h>

#include <algorithm>

#include "check.h"

using std::vector;
constexpr int kCount = 4096;

double uniform_cdf(double x) { return x; }
double normal_cdf(double x) { return erfc(-x / sqrt(2.0)) / 2; }
double shifted_cdf(double x) { return normal_cdf((x - 1) / 0.5); }
double log_normal_cdf(double x) { return shifted_cdf(log(x)); }

/// Kolmogorov and Smirnov's test at the 0.1% level, and no correlation between neighbours beyond 4 deviations.
template <class T>
bool follows(vector<T> sample, double (*cdf)(double)) {
  const double n = sample.size();
  double correlation = 0, distance = 0;
  for (size_t i = 1; i < n; ++i) correlation += 12 * (cdf(sample[i]) - 0.5) * (cdf(sample[i - 1]) - 0.5);
  std::sort(sample.begin(), sample.end());
  for (size_t i = 0; i < n; ++i) distance = fmax(distance, fabs(cdf(sample[i]) - (i + 0.5) / n));
  return distance < 1.95 / sqrt(n) && fabs(correlation) < 4 * sqrt(n);
}

void host_api() {
  curandGenerator_t g, on_host;
  CHECK(curandCreateGenerator(&g, CURAND_RNG_PSEUDO_DEFAULT) == CURAND_STATUS_SUCCESS);
  curandSetPseudoRandomGeneratorSeed(g, 1234);
  const OnDevice<float> x{vector<float>(kCount)};
  const OnDevice<double> y{vector<double>(kCount)};
  CHECK(curandGenerateUniform(g, x, kCount) == 0 && follows(x.read(), uniform_cdf));
  const vector<float> first = x.read();
  CHECK(curandGenerateUniformDouble(g, y, kCount) == 0 && follows(y.read(), uniform_cdf));
  CHECK(curandGenerateNormal(g, x, kCount, 1, 0.5) == 0 && follows(x.read(), shifted_cdf));
  CHECK(curandGenerateNormalDouble(g, y, kCount, 1, 0.5) == 0 && follows(y.read(), shifted_cdf));
  CHECK(curandGenerateLogNormal(g, x, kCount, 1, 0.5) == 0 && follows(x.read(), log_normal_cdf));
  CHECK(curandGenerateLogNormalDouble(g, y, kCount, 1, 0.5) == 0 && follows(y.read(), log_normal_cdf));

  curandSetGeneratorOffset(g, 0);
  curandGenerateUniform(g, x, 7);
  curandGenerateUniform(g, x + 7, kCount - 7);
  CHECK(x.read() == first);

  vector<float> later(10);
  curandCreateGeneratorHost(&on_host, CURAND_RNG_PSEUDO_DEFAULT);
  curandSetPseudoRandomGeneratorSeed(on_host, 1234);
  curandSetGeneratorOffset(on_host, 101);
  curandGenerateUniform(on_host, later.data(), later.size());
  CHECK(std::equal(later.begin(), later.end(), first.begin() + 101));

  CHECK(curandGenerateNormal(g, x, 3, 0, 1) == CURAND_STATUS_LENGTH_NOT_MULTIPLE);
  CHECK(curandDestroyGenerator(g) == 0 && curandGenerateUniform(g, x, 4) == CURAND_STATUS_NOT_INITIALIZED);
}

/// So many numbers take two launches, and the sequence goes on across them.
void long_sequence() {
  constexpr size_t kFirstLaunch = 4096 * 1536;
  const OnDevice<unsigned> all{vector<unsigned>(kFirstLaunch + 4)};
  vector<unsigned> around(8);
  curandGenerator_t g, on_host;
  curandCreateGenerator(&g, CURAND_RNG_PSEUDO_DEFAULT);
  curandGenerate(g, all, kFirstLaunch + 4);
  curandCreateGeneratorHost(&on_host, CURAND_RNG_PSEUDO_DEFAULT);
  curandSetGeneratorOffset(on_host, kFirstLaunch - 4);
  curandGenerate(on_host, around.data(), around.size());
  CHECK(std::equal(around.begin(), around.end(), all.read().end() - 8));
  curandDestroyGenerator(g);
  curandDestroyGenerator(on_host);
}

/// Each thread has `each` numbers of its own subsequence.
template <class State, class T, class Draw>
__global__ void draw_kernel(T* out, int each, unsigned long long seed, unsigned long long offset, Draw draw) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  State state;
  curand_init(seed, thread, offset, &state);
  for (int i = 0; i < each; ++i) out[thread * each + i] = draw(&state);
}

template <class State, class T, class Draw>
vector<T> drawn(int threads, int each, Draw draw, unsigned long long offset = 0, unsigned long long seed = 1234) {
  const OnDevice<T> out{vector<T>(threads * each)};
  draw_kernel<State, T><<<(threads + 63) / 64, min(threads, 64)>>>(out, each, seed, offset, draw);
  return out.read();
}

const auto kBits = [](auto* state) { return curand(state); };

template <class State>
void check_state() {
  const auto uniform = [](State* s) { return curand_uniform(s); };
  CHECK(follows(drawn<State, float>(kCount, 1, uniform), uniform_cdf));
  CHECK(follows(drawn<State, float>(4, kCount / 4, uniform), uniform_cdf));
  CHECK(follows(drawn<State, double>(64, 64, [](State* s) { return curand_uniform_double(s); }), uniform_cdf));
  CHECK(follows(drawn<State, float>(64, 64, [](State* s) { return curand_normal(s); }), normal_cdf));
  CHECK(follows(drawn<State, double>(64, 64, [](State* s) { return curand_log_normal_double(s, 1, 0.5); }),
                log_normal_cdf));
  const vector<unsigned> all = drawn<State, unsigned>(1, 600, kBits),
                         later = drawn<State, unsigned>(1, 200, kBits, 399);
  CHECK(std::equal(later.begin(), later.end(), all.begin() + 399));
}

void device_api() {
  check_state<curandState>();
  check_state<curandStatePhilox4_32_10_t>();
}

template <class State>
__global__ void mixed_draws(double* out) {
  State state;
  curand_init(0xFEDCBA9876543210, 0x123456789AB, 0xF0E1D2C3B4A59687, &state);
  *out++ = curand(&state);
  skipahead(1001, &state);
  skipahead_sequence(77, &state);
  *out++ = curand(&state);
  *out++ = curand_uniform(&state);
  *out++ = curand_uniform_double(&state);
  *out++ = curand_normal(&state);
  *out++ = curand_log_normal(&state, 1, 0.5);  // It does not take the spare normal number.
  *out++ = curand_normal_double(&state);
  *out++ = curand_normal_double(&state);
  *out++ = curand(&state);
  *out = sizeof state;
}

bool are_near(const vector<double>& found, const vector<double>& expected) {
  return std::equal(found.begin(), found.end(), expected.begin(), expected.end(),
                    [](double a, double b) { return fabs(a - b) < 2e-6; });
}

template <class State>
bool state_gives(const vector<double>& expected) {
  const OnDevice<double> out{vector<double>(expected.size())};
  mixed_draws<State><<<1, 1>>>(out);
  return are_near(out.read(), expected);
}

// From NVIDIA's curand_kernel.h of CUDA 13.0, compiled for the host.
void states_as_nvidias() {
  CHECK(state_gives<curandState>(
      {4155176840, 3623255722, 0.7100590, 0.3840404, 0.0875305, 2.0839176, -0.1065660, -0.1016185, 1905919226, 48}));
  CHECK(state_gives<curandStateMRG32k3a>(
      {4072316772, 3843775119, 0.8609163, 0.8335949, -0.0857553, 1.5534811, -0.1975897, 1.0295921, 4238979413, 48}));
  CHECK(state_gives<curandStatePhilox4_32_10>(
      {887733621, 4135945144, 0.7300155, 0.4406473, 0.0037930, 3.4372435, 1.0562795, -1.2646631, 358637105, 64}));
}

/// Keeps the last number of each call, on the device and on the host.
bool generator_gives(curandRngType_t type, const vector<double>& expected) {
  bool agrees = true;
  for (const auto create : {curandCreateGenerator, curandCreateGeneratorHost}) {
    curandGenerator_t g;
    create(&g, type);
    vector<double> found;
    const auto keep_last = [&](auto zero, size_t n, auto generate, auto... shape) {
      vector<decltype(zero)> numbers(n);
      const OnDevice on_device(numbers);
      generate(g, create == curandCreateGenerator ? on_device : numbers.data(), n, shape...);
      found.push_back(create == curandCreateGenerator ? on_device.read().back() : numbers.back());
    };
    curandSetPseudoRandomGeneratorSeed(g, 1234);
    keep_last(0u, 5, curandGenerate);
    curandSetPseudoRandomGeneratorSeed(g, 1234);  // The sequence goes on.
    keep_last(0u, 1, curandGenerate);
    keep_last(0.0, 3, curandGenerateUniformDouble);
    keep_last(0.0f, 4, curandGenerateNormal, 1, 2);
    keep_last(0u, 270000, curandGenerate);  // Every state has had a turn.
    curandSetPseudoRandomGeneratorSeed(g, 99);
    keep_last(0u, 1, curandGenerate);
    curandSetGeneratorOffset(g, 5000001);
    keep_last(0.0f, 2, curandGenerateUniform);
    agrees &= are_near(found, expected);
  }
  return agrees;
}

// From the host generators of NVIDIA's cuRAND 10.4.
void generators_as_nvidias() {
  CHECK(generator_gives(CURAND_RNG_PSEUDO_DEFAULT,
                        {3928747533, 3732235839, 0.5395871, 0.9036649, 407898188, 3196530377, 0.8247041}));
  CHECK(generator_gives(CURAND_RNG_PSEUDO_MRG32K3A,
                        {4243547925, 1307787078, 0.3469858, -1.4707441, 3968464906, 262962811, 0.4827197}));
  CHECK(generator_gives(CURAND_RNG_PSEUDO_PHILOX4_32_10,
                        {3507855656, 1392278645, 0.9234966, -0.8226787, 2550683704, 952855831, 0.1735311}));
}

void known_answers() {
  // Philox4x32-10 of a zero key and counter, from Random123's known-answer tests.
  CHECK(drawn<curandStatePhilox4_32_10_t, unsigned>(1, 4, kBits, 0, 0) ==
        vector<unsigned>{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  // The rest is what NVIDIA's curand_kernel.h of CUDA 13.0 gives when it is compiled for the host.
  using Philox = curandStatePhilox4_32_10_t;
  CHECK(drawn<Philox, unsigned>(2, 4, kBits, 5) ==
        vector<unsigned>{482218876, 4196888723, 343858512, 1070188760, 1698527859, 495137217, 2264860335, 738435355});
  CHECK(drawn<Philox, float>(1, 3, [](Philox* s) { return curand_uniform(s); }) ==
        vector<float>{0.12720795f, 0.853468955f, 0.265648872f});
  const vector<float> normal = drawn<Philox, float>(1, 3, [](Philox* s) { return curand_normal(s); });
  CHECK(fabs(normal[0] + 1.616490) + fabs(normal[1] - 1.229155) + fabs(normal[2] + 1.560540) < 1e-5);
}

void quasirandom() {
  curandGenerator_t g;
  curandCreateGenerator(&g, CURAND_RNG_QUASI_SOBOL32);
}

void twister() {
  curandGenerator_t g;
  curandCreateGenerator(&g, CURAND_RNG_PSEUDO_MTGP32);
}

void seeded_ordering() {
  curandGenerator_t g;
  curandCreateGenerator(&g, CURAND_RNG_PSEUDO_XORWOW);
  curandSetGeneratorOrdering(g, CURAND_ORDERING_PSEUDO_SEEDED);
}

int main(int, char** argv) {
  return run_scenario(argv[1], {{"host_api", host_api},
                                {"device_api", device_api},
                                {"known_answers", known_answers},
                                {"long_sequence", long_sequence},
                                {"states_as_nvidias", states_as_nvidias},
                                {"generators_as_nvidias", generators_as_nvidias},
                                {"twister", twister},
                                {"seeded_ordering", seeded_ordering},
                                {"quasirandom", quasirandom}});
}
