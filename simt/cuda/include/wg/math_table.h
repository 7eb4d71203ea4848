// The math functions that have no PTX instruction, and that the simulator supplies. A row `exp` stands for two external
// functions: `double __wg_exp(double)` and `float __wg_expf(float)`.
#pragma once

// clang-format off
// T f(T), from <cmath>.
#define __WG_STANDARD_UNARY_MATH(X)                                                                          \
  X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atanh) X(cbrt) X(cos) X(cosh) X(erf) X(erfc) X(exp) X(exp2)    \
  X(expm1) X(lgamma) X(log) X(log10) X(log1p) X(log2) X(logb) X(sin) X(sinh) X(tan) X(tanh) X(tgamma)

// T f(T), from POSIX and CUDA.
#define __WG_EXTRA_UNARY_MATH(X)                                                                             \
  X(cospi) X(cyl_bessel_i0) X(cyl_bessel_i1) X(erfcinv) X(erfcx) X(erfinv) X(exp10) X(j0) X(j1) X(normcdf)   \
  X(normcdfinv) X(rcbrt) X(rsqrt) X(sinpi) X(y0) X(y1)

// T f(T, T)
#define __WG_BINARY_MATH(X) X(atan2) X(fmod) X(hypot) X(nextafter) X(pow) X(remainder)

// T f(T, int)
#define __WG_SCALING_MATH(X) X(ldexp)

// T f(int, T)
#define __WG_BESSEL_MATH(X) X(jn) X(yn)

// int f(T)
#define __WG_INTEGER_MATH(X) X(ilogb)
// clang-format on
