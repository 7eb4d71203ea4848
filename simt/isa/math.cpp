// The C math functions that are no PTX instruction. Their values are the host library's; their costs are about what
// the usual path through NVIDIA's expansion takes.
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>

#include "simt/isa/table.h"

namespace warpglass::simt::isa {
namespace {

struct MathCost {
  Cost single;
  Cost twice;
};

constexpr MathCost kExponential{{.sfu = 1, .fma = 6, .alu = 1}, {.fp64 = 16, .alu = 5}};
constexpr MathCost kLogarithm{{.sfu = 1, .fma = 15, .alu = 8}, {.sfu = 1, .fp64 = 29, .alu = 14}};
constexpr MathCost kTrigonometric{{.sfu = 2, .fma = 11, .alu = 10}, {.sfu = 2, .fp64 = 16, .alu = 16}};
constexpr MathCost kHyperbolic{{.sfu = 2, .fma = 9, .alu = 4}, {.sfu = 1, .fp64 = 24, .alu = 10}};
constexpr MathCost kPolynomial{{.sfu = 1, .fma = 14, .alu = 10}, {.sfu = 1, .fp64 = 34, .alu = 12}};
constexpr MathCost kPower{{.sfu = 4, .fma = 40, .alu = 22}, {.sfu = 2, .fp64 = 78, .alu = 40}};
constexpr MathCost kSpecialFunction{{.sfu = 4, .fma = 40, .alu = 20}, {.sfu = 3, .fp64 = 70, .alu = 30}};
constexpr MathCost kFewSteps{{.fma = 3, .alu = 6}, {.fp64 = 3, .alu = 10}};
constexpr MathCost kRootOfDouble{{.sfu = 1}, {.sfu = 1, .fp64 = 5, .alu = 4}};

template <class Function>
void add_unary(Table& table, const std::string& name, MathCost cost, Function /*function*/) {
  table.add_scalar("__wg_" + name + "f", cost.single, [](float x) { return static_cast<float>(Function{}(x)); });
  table.add_scalar("__wg_" + name, cost.twice, [](double x) { return static_cast<double>(Function{}(x)); });
}

template <class Function>
void add_binary(Table& table, const std::string& name, MathCost cost, Function /*function*/) {
  table.add_scalar("__wg_" + name + "f", cost.single, [](float x, float y) { return Function{}(x, y); });
  table.add_scalar("__wg_" + name, cost.twice, [](double x, double y) { return Function{}(x, y); });
}

/// sin(pi x), exact at multiples of one half.
double sin_pi(double x) {
  const double turn = std::remainder(x, 2.0);
  const double folded = std::abs(turn) > 0.5 ? std::copysign(1.0, turn) - turn : turn;
  return folded == 0 ? std::copysign(0.0, x) : std::sin(std::numbers::pi * folded);
}

double cos_pi(double x) { return std::sin(std::numbers::pi * (0.5 - std::abs(std::remainder(x, 2.0)))); }

namespace policies = boost::math::policies;
using Quiet = policies::policy<policies::domain_error<policies::ignore_error>,
                               policies::overflow_error<policies::ignore_error>, policies::promote_double<false>>;

double erfc_inverse(double x) { return std::isnan(x) ? x : boost::math::erfc_inv(x, Quiet{}); }

/// exp(x^2) erfc(x), whose factors overflow and underflow long before it does.
double scaled_erfc(double x) {
  const long double wide = x;
  if (x > 100) {
    const long double step = 0.5L / (wide * wide);
    return static_cast<double>((1 - step * (1 - 3 * step * (1 - 5 * step))) * std::numbers::inv_sqrtpi_v<long double> /
                               wide);
  }
  return static_cast<double>(std::exp(wide * wide) * std::erfc(wide));
}

/// Of order 0 or 1. Past 714 it overflows, and the library would throw.
double modified_bessel(int order, double x) {
  const double magnitude = std::abs(x) > 714 ? HUGE_VAL : std::cyl_bessel_i(order, std::abs(x));
  return order == 0 ? magnitude : std::copysign(magnitude, x);
}

void add_cuda_extras(Table& table) {
  add_unary(table, "sinpi", kTrigonometric, [](double x) { return sin_pi(x); });
  add_unary(table, "cospi", kTrigonometric, [](double x) { return cos_pi(x); });
  add_unary(table, "exp10", kExponential, [](double x) { return std::pow(10.0, x); });
  add_unary(table, "rsqrt", kRootOfDouble, [](double x) { return 1 / std::sqrt(x); });
  add_unary(table, "rcbrt", kHyperbolic, [](double x) { return 1 / std::cbrt(x); });
  add_unary(table, "erfinv", kSpecialFunction,
            [](double x) { return std::isnan(x) ? x : boost::math::erf_inv(x, Quiet{}); });
  add_unary(table, "erfcinv", kSpecialFunction, [](double x) { return erfc_inverse(x); });
  add_unary(table, "erfcx", kSpecialFunction, [](double x) { return scaled_erfc(x); });
  add_unary(table, "normcdf", kSpecialFunction, [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; });
  add_unary(table, "normcdfinv", kSpecialFunction, [](double x) { return -std::numbers::sqrt2 * erfc_inverse(2 * x); });
  add_unary(table, "cyl_bessel_i0", kSpecialFunction, [](double x) { return modified_bessel(0, x); });
  add_unary(table, "cyl_bessel_i1", kSpecialFunction, [](double x) { return modified_bessel(1, x); });
  add_unary(table, "j0", kSpecialFunction, [](double x) { return ::j0(x); });
  add_unary(table, "j1", kSpecialFunction, [](double x) { return ::j1(x); });
  add_unary(table, "y0", kSpecialFunction, [](double x) { return ::y0(x); });
  add_unary(table, "y1", kSpecialFunction, [](double x) { return ::y1(x); });
}

template <class T>
void add_with_integers(Table& table, const std::string& suffix, Cost MathCost::* precision) {
  table.add_scalar("__wg_ldexp" + suffix, kFewSteps.*precision, [](T x, s32 n) { return std::ldexp(x, n); });
  // CUDA gives the lowest integer for NaN, as well as for zero.
  table.add_scalar("__wg_ilogb" + suffix, kFewSteps.*precision,
                   [](T x) { return x == 0 || std::isnan(x) ? std::numeric_limits<s32>::min() : std::ilogb(x); });
  table.add_scalar("__wg_jn" + suffix, kSpecialFunction.*precision,
                   [](s32 n, T x) { return static_cast<T>(n < 0 ? NAN : ::jn(n, x)); });
  table.add_scalar("__wg_yn" + suffix, kSpecialFunction.*precision,
                   [](s32 n, T x) { return static_cast<T>(n < 0 ? NAN : ::yn(n, x)); });
}

}  // namespace

void add_math_rows(Table& table) {
  add_unary(table, "exp", kExponential, [](auto x) { return std::exp(x); });
  add_unary(table, "exp2", kExponential, [](auto x) { return std::exp2(x); });
  add_unary(table, "expm1", kPolynomial, [](auto x) { return std::expm1(x); });
  add_unary(table, "log", kLogarithm, [](auto x) { return std::log(x); });
  add_unary(table, "log2", kLogarithm, [](auto x) { return std::log2(x); });
  add_unary(table, "log10", kLogarithm, [](auto x) { return std::log10(x); });
  add_unary(table, "log1p", kLogarithm, [](auto x) { return std::log1p(x); });
  add_unary(table, "logb", kFewSteps, [](auto x) { return std::logb(x); });
  add_unary(table, "sin", kTrigonometric, [](auto x) { return std::sin(x); });
  add_unary(table, "cos", kTrigonometric, [](auto x) { return std::cos(x); });
  add_unary(table, "tan", kTrigonometric, [](auto x) { return std::tan(x); });
  add_unary(table, "asin", kPolynomial, [](auto x) { return std::asin(x); });
  add_unary(table, "acos", kPolynomial, [](auto x) { return std::acos(x); });
  add_unary(table, "atan", kPolynomial, [](auto x) { return std::atan(x); });
  add_unary(table, "sinh", kHyperbolic, [](auto x) { return std::sinh(x); });
  add_unary(table, "cosh", kHyperbolic, [](auto x) { return std::cosh(x); });
  add_unary(table, "tanh", kHyperbolic, [](auto x) { return std::tanh(x); });
  add_unary(table, "asinh", kSpecialFunction, [](auto x) { return std::asinh(x); });
  add_unary(table, "acosh", kSpecialFunction, [](auto x) { return std::acosh(x); });
  add_unary(table, "atanh", kPolynomial, [](auto x) { return std::atanh(x); });
  add_unary(table, "cbrt", kHyperbolic, [](auto x) { return std::cbrt(x); });
  add_unary(table, "erf", kPolynomial, [](auto x) { return std::erf(x); });
  add_unary(table, "erfc", kSpecialFunction, [](auto x) { return std::erfc(x); });
  add_unary(table, "tgamma", kSpecialFunction, [](auto x) { return std::tgamma(x); });
  add_unary(table, "lgamma", kSpecialFunction, [](double x) {
    int sign = 0;
    return ::lgamma_r(x, &sign);
  });

  add_binary(table, "pow", kPower, [](auto x, auto y) { return std::pow(x, y); });
  add_binary(table, "atan2", kSpecialFunction, [](auto y, auto x) { return std::atan2(y, x); });
  add_binary(table, "hypot", kHyperbolic, [](auto x, auto y) { return std::hypot(x, y); });
  add_binary(table, "fmod", kPolynomial, [](auto x, auto y) { return std::fmod(x, y); });
  add_binary(table, "remainder", kPolynomial, [](auto x, auto y) { return std::remainder(x, y); });
  add_binary(table, "nextafter", kFewSteps, [](auto x, auto y) { return std::nextafter(x, y); });

  add_with_integers<float>(table, "f", &MathCost::single);
  add_with_integers<double>(table, "", &MathCost::twice);
  add_cuda_extras(table);
}

}  // namespace warpglass::simt::isa
