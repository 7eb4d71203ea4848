#include "simt/isa/special_functions.h"

#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>

// C's names for IEEE quadruple precision, which is the same arithmetic on every host. The headers hide them from clang.
#ifdef __x86_64__
using Quadruple = __float128;
#else
using Quadruple = long double;
#endif
extern "C" {
Quadruple quadruple_tgamma(Quadruple x) __asm__("tgammaf128");
Quadruple quadruple_lgamma(Quadruple x, int* sign) __asm__("lgammaf128_r");
Quadruple quadruple_jn(int order, Quadruple x) __asm__("jnf128");
Quadruple quadruple_yn(int order, Quadruple x) __asm__("ynf128");
}

namespace warpglass::simt::isa::special {
namespace {

namespace policies = boost::math::policies;
// Promoting would compute in long double, which has another precision on each host.
using Quiet = policies::policy<policies::domain_error<policies::ignore_error>,
                               policies::overflow_error<policies::ignore_error>, policies::promote_double<false>>;

}  // namespace

double cbrt(double x) {
  if (x == 0 || !std::isfinite(x)) return x;
  const int third = std::ilogb(x) / 3;
  const double near_one = std::scalbn(std::abs(x), -3 * third);
  // One step of Newton's method, on a residual that is not rounded.
  const double root = std::pow(near_one, 1.0 / 3);
  const double square = root * root;
  const double residual = std::fma(square, root, -near_one) + std::fma(root, root, -square) * root;
  return std::copysign(std::scalbn(root - residual / (3 * square), third), x);
}

double hypot(double x, double y) {
  if (std::isinf(x) || std::isinf(y)) return HUGE_VAL;
  if (std::isunordered(x, y) || x == 0 || y == 0) return std::abs(x) + std::abs(y);
  const auto [small, large] = std::minmax({std::abs(x), std::abs(y)});
  const int exponent = std::ilogb(large);
  const double a = std::scalbn(large, -exponent);
  const double b = std::scalbn(small, -exponent);
  return std::scalbn(std::sqrt(std::fma(a, a, b * b)), exponent);
}

double erf(double x) {
  if (std::isnan(x) || x == 0) return x;
  // Boost's own gives 1 a little too early.
  return std::abs(x) < 1 ? boost::math::erf(x, Quiet{}) : std::copysign(1 - erfc(std::abs(x)), x);
}

double erfc(double x) { return std::isnan(x) ? x : boost::math::erfc(x, Quiet{}); }
double erf_inverse(double x) { return std::isnan(x) ? x : boost::math::erf_inv(x, Quiet{}); }
double erfc_inverse(double x) { return std::isnan(x) ? x : boost::math::erfc_inv(x, Quiet{}); }

double scaled_erfc(double x) {
  if (x > 25) {
    const double step = 0.5 / x / x;
    double series = 1;
    for (int odd = 15; odd > 0; odd -= 2) series = 1 - odd * step * series;
    return series * std::numbers::inv_sqrtpi / x;
  }
  const double square = x * x;
  const double product = std::exp(square) * erfc(x);
  return std::isinf(product) ? product
                             : std::fma(product, std::fma(x, x, -square), product);  // For the square's rounding.
}

double tgamma(double x) { return static_cast<double>(quadruple_tgamma(x)); }

double lgamma(double x) {
  int sign = 0;
  return static_cast<double>(quadruple_lgamma(x, &sign));
}

double bessel_j(int order, double x) { return order < 0 ? NAN : static_cast<double>(quadruple_jn(order, x)); }
double bessel_y(int order, double x) { return order < 0 ? NAN : static_cast<double>(quadruple_yn(order, x)); }

double bessel_i(int order, double x) {
  // Past 714 it overflows, and the library would throw.
  const double magnitude = std::abs(x) > 714 ? HUGE_VAL : std::cyl_bessel_i(order, std::abs(x));
  return order == 0 ? magnitude : std::copysign(magnitude, x);
}

}  // namespace warpglass::simt::isa::special
