// The double-precision functions for which the C library's last bits differ between x86-64 and aarch64. These rest on
// arithmetic, and on those of its functions that do agree. Like C's, they take any argument, and throw nothing.
#pragma once

namespace warpglass::simt::isa::special {

double cbrt(double x);
double hypot(double x, double y);

double erf(double x);
double erfc(double x);
double erf_inverse(double x);
double erfc_inverse(double x);
/// exp(x^2) erfc(x), whose factors overflow and underflow long before it does.
double scaled_erfc(double x);

double tgamma(double x);
double lgamma(double x);

/// Of the first and the second kind. A negative order gives NaN, as in CUDA.
double bessel_j(int order, double x);
double bessel_y(int order, double x);
/// Of order 0 or 1.
double bessel_i(int order, double x);

}  // namespace warpglass::simt::isa::special
