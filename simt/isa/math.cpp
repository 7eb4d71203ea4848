// The C math functions that are no PTX instruction, at NVIDIA's costs. Most single-precision ones round the
// double-precision result, since the C library's own differ between x86-64 and aarch64.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "simt/isa/elementary.h"
#include "simt/isa/math_costs.h"
#include "simt/isa/nan.h"
#include "simt/isa/special_functions.h"
#include "simt/isa/table.h"

namespace warpglass::simt::isa {
namespace {

constexpr MathCost kFewSteps{{}, {.fma = 3, .alu = 6}, {.fp64 = 3, .alu = 10}};

MathCost math_cost(std::string_view function) {
  const auto* found = std::ranges::find(kMathCosts, function, &MathCost::function);
  if (found == kMathCosts.end()) throw std::logic_error(std::string(function) + " has no cost");
  return *found;
}

template <class Function>
void add_unary(Table& table, const std::string& name, Function /*function*/) {
  const MathCost cost = math_cost(name);
  table.add_scalar("__wg_" + name + "f", cost.single, [](float x) { return static_cast<float>(Function{}(x)); });
  table.add_scalar("__wg_" + name, cost.twice, [](double x) { return with_gpu_nan(Function{}(x), x); });
}

/// A function whose single-precision form runs on whole vectors.
template <float (&kSingle)(float), class Function>
void add_common(Table& table, const std::string& name, Function /*twice*/) {
  const MathCost cost = math_cost(name);
  table.add("__wg_" + name + "f", cost.single, [](float x) { return kSingle(x); });
  table.add_scalar("__wg_" + name, cost.twice, [](double x) { return with_gpu_nan(Function{}(x), x); });
}

double reciprocal_root(double x) { return 1 / std::sqrt(x); }
float single_reciprocal_root(float x) { return static_cast<float>(reciprocal_root(x)); }

template <class Function>
void add_binary(Table& table, const std::string& name, Function /*function*/) {
  const MathCost cost = math_cost(name);
  table.add_scalar("__wg_" + name + "f", cost.single,
                   [](float x, float y) { return static_cast<float>(Function{}(x, y)); });
  table.add_scalar("__wg_" + name, cost.twice, [](double x, double y) { return with_gpu_nan(Function{}(x, y), x, y); });
}

/// sin(pi x), exact at multiples of one half.
double sin_pi(double x) {
  const double turn = std::remainder(x, 2.0);
  const double folded = std::abs(turn) > 0.5 ? std::copysign(1.0, turn) - turn : turn;
  return folded == 0 ? std::copysign(0.0, x) : std::sin(std::numbers::pi * folded);
}

double cos_pi(double x) { return std::sin(std::numbers::pi * (0.5 - std::abs(std::remainder(x, 2.0)))); }

void add_cuda_extras(Table& table) {
  add_unary(table, "sinpi", [](double x) { return sin_pi(x); });
  add_unary(table, "cospi", [](double x) { return cos_pi(x); });
  add_unary(table, "exp10", [](double x) { return std::pow(10.0, x); });
  add_common<single_reciprocal_root>(table, "rsqrt", [](double x) { return reciprocal_root(x); });
  add_unary(table, "rcbrt", [](double x) { return 1 / special::cbrt(x); });
  add_unary(table, "erfinv", [](double x) { return special::erf_inverse(x); });
  add_unary(table, "erfcinv", [](double x) { return special::erfc_inverse(x); });
  add_unary(table, "erfcx", [](double x) { return special::scaled_erfc(x); });
  add_unary(table, "normcdf", [](double x) { return special::erfc(-x / std::numbers::sqrt2) / 2; });
  add_unary(table, "normcdfinv", [](double x) { return -std::numbers::sqrt2 * special::erfc_inverse(2 * x); });
  add_unary(table, "cyl_bessel_i0", [](double x) { return special::bessel_i(0, x); });
  add_unary(table, "cyl_bessel_i1", [](double x) { return special::bessel_i(1, x); });
  add_unary(table, "j0", [](double x) { return special::bessel_j(0, x); });
  add_unary(table, "j1", [](double x) { return special::bessel_j(1, x); });
  add_unary(table, "y0", [](double x) { return special::bessel_y(0, x); });
  add_unary(table, "y1", [](double x) { return special::bessel_y(1, x); });
}

template <class T>
void add_with_integers(Table& table, const std::string& suffix, Cost MathCost::* precision) {
  table.add_scalar("__wg_ldexp" + suffix, kFewSteps.*precision, [](T x, s32 n) { return std::ldexp(x, n); });
  // CUDA gives the lowest integer for NaN, as well as for zero.
  table.add_scalar("__wg_ilogb" + suffix, kFewSteps.*precision,
                   [](T x) { return x == 0 || std::isnan(x) ? std::numeric_limits<s32>::min() : std::ilogb(x); });
  table.add_scalar("__wg_jn" + suffix, math_cost("j1").*precision,
                   [](s32 n, T x) { return with_gpu_nan(static_cast<T>(special::bessel_j(n, x)), x); });
  table.add_scalar("__wg_yn" + suffix, math_cost("y1").*precision,
                   [](s32 n, T x) { return with_gpu_nan(static_cast<T>(special::bessel_y(n, x)), x); });
}

}  // namespace

void add_math_rows(Table& table) {
  add_common<elementary::exp>(table, "exp", [](double x) { return std::exp(x); });
  add_common<elementary::exp2>(table, "exp2", [](double x) { return std::pow(2.0, x); });
  add_unary(table, "expm1", [](double x) { return std::expm1(x); });
  add_common<elementary::log>(table, "log", [](double x) { return std::log(x); });
  add_common<elementary::log2>(table, "log2", [](double x) { return std::log2(x); });
  add_unary(table, "log10", [](double x) { return std::log10(x); });
  add_unary(table, "log1p", [](double x) { return std::log1p(x); });
  add_unary(table, "logb", [](auto x) { return std::logb(x); });
  add_unary(table, "sin", [](auto x) { return std::sin(x); });
  for (const char* name : {"cos", "cos_beside_sin"}) add_unary(table, name, [](auto x) { return std::cos(x); });
  add_unary(table, "tan", [](double x) { return std::tan(x); });
  add_unary(table, "asin", [](double x) { return std::asin(x); });
  add_unary(table, "acos", [](double x) { return std::acos(x); });
  add_unary(table, "atan", [](double x) { return std::atan(x); });
  add_unary(table, "sinh", [](double x) { return std::sinh(x); });
  add_unary(table, "cosh", [](double x) { return std::cosh(x); });
  add_common<elementary::tanh>(table, "tanh", [](double x) { return std::tanh(x); });
  add_unary(table, "asinh", [](double x) { return std::asinh(x); });
  add_unary(table, "acosh", [](double x) { return std::acosh(x); });
  add_unary(table, "atanh", [](double x) { return std::atanh(x); });
  add_unary(table, "cbrt", [](double x) { return special::cbrt(x); });
  add_common<elementary::erf>(table, "erf", [](double x) { return special::erf(x); });
  add_unary(table, "erfc", [](double x) { return special::erfc(x); });
  add_unary(table, "tgamma", [](double x) { return special::tgamma(x); });
  add_unary(table, "lgamma", [](double x) { return special::lgamma(x); });

  add_binary(table, "pow", [](auto x, auto y) { return y == 2 ? x * x : std::pow(x, y); });
  add_binary(table, "atan2", [](double y, double x) { return std::atan2(y, x); });
  add_binary(table, "hypot", [](double x, double y) { return special::hypot(x, y); });
  add_binary(table, "fmod", [](auto x, auto y) { return std::fmod(x, y); });
  add_binary(table, "remainder", [](auto x, auto y) { return std::remainder(x, y); });
  add_binary(table, "nextafter", [](auto x, auto y) { return std::nextafter(x, y); });

  add_with_integers<float>(table, "f", &MathCost::single);
  add_with_integers<double>(table, "", &MathCost::twice);
  add_cuda_extras(table);
}

}  // namespace warpglass::simt::isa
