// thrust::complex on the device, against std::complex on the host.
#include <thrust/complex.h>

#include "check.h"

// clang-format off
#define EXPRESSIONS(X)                                                                                                 \
  X(z + w) X(z - w) X(z * w) X(z / w) X(w / z) X(2.0 - z) X(z * 3.0) X(1.0 / z) X(z == w) X(z != 2.0) X(abs(z))        \
  X(arg(z)) X(norm(z)) X(conj(z)) X(proj(z)) X(exp(z)) X(log(z)) X(log10(z)) X(sqrt(z)) X(pow(z, w)) X(pow(z, 2.5))    \
  X(pow(2.0, z)) X(sin(z)) X(cos(z)) X(tan(z)) X(sinh(z)) X(cosh(z)) X(tanh(z)) X(asin(z)) X(acos(z)) X(atan(z))       \
  X(asinh(z)) X(acosh(z)) X(atanh(z))
#define NAME(expression) #expression,
#define STORE(expression) *results++ = expression;
const char* const kNames[] = {EXPRESSIONS(NAME)};
constexpr size_t kCount = std::size(kNames);

// In CUDA, libstdc++ has rougher forms of these than the C library.
#define FROM_C(name) \
  std::complex<double> name(std::complex<double> z) { return __builtin_c##name(z.__rep()); }
FROM_C(sqrt) FROM_C(asin) FROM_C(acos) FROM_C(atan) FROM_C(asinh) FROM_C(acosh) FROM_C(atanh)
    // clang-format on

    using Complex = thrust::complex<double>;

__global__ void evaluate(const Complex* points, Complex* results) {
  const Complex z = points[threadIdx.x], w(0.5, -1.25);
  results += threadIdx.x * kCount;
  EXPRESSIONS(STORE)
}

void functions() {
  // Each quadrant, both sides of the branch cuts, and a point near zero.
  const std::vector<Complex> points{{0.5, -1.25}, {3, 4},     {-0.3, 0.2}, {-7, -2},   {2, 0.0},      {2, -0.0},
                                    {-2, 0.0},    {-2, -0.0}, {0.0, 2},    {-0.0, -2}, {1e-9, -2e-9}, {-30, 1}};
  const OnDevice<Complex> inputs(points), outputs(std::vector<Complex>(points.size() * kCount));
  evaluate<<<1, points.size()>>>(inputs, outputs);
  const std::vector<Complex> computed = outputs.read();
  std::vector<std::complex<double>> expected(computed.size());
  std::complex<double>* results = expected.data();
  for (const std::complex<double> z : points) {
    const std::complex<double> w(0.5, -1.25);
    EXPRESSIONS(STORE)
  }
  for (size_t i = 0; i < expected.size(); ++i) {
    if (!(abs(std::complex<double>(computed[i]) - expected[i]) <= 1e-13 * abs(expected[i])))
      std::printf("%s at point %zu\n", kNames[i % kCount], i / kCount);
  }
}

int main(int, char** argv) { return run_scenario(argv[1], {{"functions", functions}}); }
