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

  curandSetPseudoRandomGeneratorSeed(g, 1234);
  curandGenerateUniform(g, x, 7);
  curandGenerateUniform(g, x + 7, kCount - 7);
  CHECK(x.read() == first);
  curandSetPseudoRandomGeneratorSeed(g, 1235);
  CHECK(curandGenerateUniform(g, x, kCount) == 0 && x.read()[0] != first[0]);

  vector<float> later(10);
  curandCreateGeneratorHost(&on_host, CURAND_RNG_PSEUDO_DEFAULT);
  curandSetPseudoRandomGeneratorSeed(on_host, 1234);
  curandSetGeneratorOffset(on_host, 101);
  curandGenerateUniform(on_host, later.data(), later.size());
  CHECK(std::equal(later.begin(), later.end(), first.begin() + 101));

  CHECK(curandGenerateNormal(g, x, 3, 0, 1) == CURAND_STATUS_LENGTH_NOT_MULTIPLE);
  CHECK(curandDestroyGenerator(g) == 0 && curandGenerateUniform(g, x, 4) == CURAND_STATUS_NOT_INITIALIZED);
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

int main(int, char** argv) {
  return run_scenario(argv[1], {{"host_api", host_api},
                                {"device_api", device_api},
                                {"known_answers", known_answers},
                                {"quasirandom", quasirandom}});
}
