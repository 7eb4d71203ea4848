// thrust::complex: complex numbers for host and device.
#pragma once
#pragma GCC system_header

#include <cuda_runtime.h>
#include <wg/hide_macros.h>

#include <cmath>
#include <complex>
#include <type_traits>

#define __WG_COMPLEX_FUNCTION __host__ __device__ __WG_INLINE

namespace thrust {

template <class T>
struct alignas(2 * sizeof(T)) complex {
  using value_type = T;

  complex() = default;
  __WG_COMPLEX_FUNCTION complex(const T& re, const T& im = T()) : re_(re), im_(im) {}
  template <class U>
  __WG_COMPLEX_FUNCTION complex(const complex<U>& z) : re_(z.real()), im_(z.imag()) {}
  template <class U>
  __WG_COMPLEX_FUNCTION complex(const std::complex<U>& z) : re_(z.real()), im_(z.imag()) {}
  operator std::complex<T>() const { return {re_, im_}; }

  __WG_COMPLEX_FUNCTION T real() const { return re_; }
  __WG_COMPLEX_FUNCTION T imag() const { return im_; }
  __WG_COMPLEX_FUNCTION void real(T re) { re_ = re; }
  __WG_COMPLEX_FUNCTION void imag(T im) { im_ = im; }

  // clang-format off
  template <class U> __WG_COMPLEX_FUNCTION complex& operator+=(const U& z) { return *this = *this + z; }
  template <class U> __WG_COMPLEX_FUNCTION complex& operator-=(const U& z) { return *this = *this - z; }
  template <class U> __WG_COMPLEX_FUNCTION complex& operator*=(const U& z) { return *this = *this * z; }
  template <class U> __WG_COMPLEX_FUNCTION complex& operator/=(const U& z) { return *this = *this / z; }

 private:
  T re_, im_;
};

// Defines the operation for two complex numbers `a` and `b` of the common type Z, and then for a real one on each side.
#define __WG_COMPLEX_BINARY(Result, name, both, real_right, real_left)                                             \
  template <class A, class B, class T = typename std::common_type<A, B>::type, class Z = complex<T>>               \
  __WG_COMPLEX_FUNCTION Result name(const complex<A>& left, const complex<B>& right) {                             \
    const Z a = left, b = right;                                                                                   \
    return both;                                                                                                   \
  }                                                                                                                \
  template <class A, class B, class = typename std::enable_if<std::is_arithmetic<B>::value>::type,                 \
            class T = typename std::common_type<A, B>::type, class Z = complex<T>>                                 \
  __WG_COMPLEX_FUNCTION Result name(const complex<A>& left, const B& right) {                                      \
    const Z a = left;                                                                                              \
    const T b = right;                                                                                             \
    return real_right;                                                                                             \
  }                                                                                                                \
  template <class A, class B, class = typename std::enable_if<std::is_arithmetic<A>::value>::type,                 \
            class T = typename std::common_type<A, B>::type, class Z = complex<T>>                                 \
  __WG_COMPLEX_FUNCTION Result name(const A& left, const complex<B>& right) {                                      \
    const T a = left;                                                                                              \
    const Z b = right;                                                                                             \
    return real_left;                                                                                              \
  }
#define __WG_COMPLEX_UNARY(Result, name) template <class T> __WG_COMPLEX_FUNCTION Result name(const complex<T>& z)

namespace detail {

/// Smith's method, which does not square the divisor and so does not overflow early.
template <class T>
__WG_COMPLEX_FUNCTION complex<T> quotient(const complex<T>& a, const complex<T>& b) {
  if (std::fabs(b.real()) >= std::fabs(b.imag())) {
    const T ratio = b.imag() / b.real(), scale = b.real() + b.imag() * ratio;
    return {(a.real() + a.imag() * ratio) / scale, (a.imag() - a.real() * ratio) / scale};
  }
  const T ratio = b.real() / b.imag(), scale = b.real() * ratio + b.imag();
  return {(a.real() * ratio + a.imag()) / scale, (a.imag() * ratio - a.real()) / scale};
}

__WG_COMPLEX_UNARY(complex<T>, times_i) { return {-z.imag(), z.real()}; }
__WG_COMPLEX_UNARY(complex<T>, over_i) { return {z.imag(), -z.real()}; }

}  // namespace detail

__WG_COMPLEX_UNARY(complex<T>, operator+) { return z; }
__WG_COMPLEX_UNARY(complex<T>, operator-) { return {-z.real(), -z.imag()}; }
__WG_COMPLEX_BINARY(Z, operator+, Z(a.real() + b.real(), a.imag() + b.imag()), Z(a.real() + b, a.imag()), b + a)
__WG_COMPLEX_BINARY(Z, operator-, a + -b, a + -b, a + -b)
__WG_COMPLEX_BINARY(Z, operator*, Z(a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()),
                    Z(a.real() * b, a.imag() * b), b * a)
__WG_COMPLEX_BINARY(Z, operator/, detail::quotient(a, b), Z(a.real() / b, a.imag() / b), Z(a) / b)
__WG_COMPLEX_BINARY(bool, operator==, a.real() == b.real() && a.imag() == b.imag(), a == Z(b), Z(a) == b)
__WG_COMPLEX_BINARY(bool, operator!=, !(a == b), !(a == b), !(a == b))

__WG_COMPLEX_UNARY(T, abs) { return std::hypot(z.real(), z.imag()); }
__WG_COMPLEX_UNARY(T, arg) { return std::atan2(z.imag(), z.real()); }
__WG_COMPLEX_UNARY(T, norm) { return z.real() * z.real() + z.imag() * z.imag(); }
__WG_COMPLEX_UNARY(complex<T>, conj) { return {z.real(), -z.imag()}; }
__WG_COMPLEX_UNARY(complex<T>, proj) {
  return std::isinf(z.real()) || std::isinf(z.imag()) ? complex<T>(INFINITY, std::copysign(T(0), z.imag())) : z;
}
template <class A, class B = A, class T = typename std::common_type<A, B>::type>
__WG_COMPLEX_FUNCTION complex<T> polar(const A& length, const B& angle = B()) {
  return {T(length * std::cos(T(angle))), T(length * std::sin(T(angle)))};
}

__WG_COMPLEX_UNARY(complex<T>, exp) {
  return z.imag() == 0 ? complex<T>(std::exp(z.real()), z.imag()) : thrust::polar(std::exp(z.real()), z.imag());
}
__WG_COMPLEX_UNARY(complex<T>, log) { return {std::log(thrust::abs(z)), thrust::arg(z)}; }
__WG_COMPLEX_UNARY(complex<T>, log10) { return thrust::log(z) / T(2.30258509299404568402); }
__WG_COMPLEX_UNARY(complex<T>, sqrt) {
  const T larger = std::sqrt(thrust::abs(z) / 2 + std::fabs(z.real()) / 2);
  const T smaller = larger == 0 ? 0 : std::fabs(z.imag()) / (2 * larger);
  return z.real() >= 0 ? complex<T>(larger, std::copysign(smaller, z.imag()))
                       : complex<T>(smaller, std::copysign(larger, z.imag()));
}
__WG_COMPLEX_BINARY(Z, pow, a == T(0) ? Z(b == T(0)) : thrust::exp(thrust::log(a) * b), thrust::pow(a, Z(b)),
                    thrust::pow(Z(a), b))

__WG_COMPLEX_UNARY(complex<T>, sinh) {
  return {std::sinh(z.real()) * std::cos(z.imag()), std::cosh(z.real()) * std::sin(z.imag())};
}
__WG_COMPLEX_UNARY(complex<T>, cosh) {
  return {std::cosh(z.real()) * std::cos(z.imag()), std::sinh(z.real()) * std::sin(z.imag())};
}
__WG_COMPLEX_UNARY(complex<T>, tanh) {
  const T real = std::tanh(z.real()), imaginary = std::tan(z.imag()), secant = 1 / std::cosh(z.real());
  return complex<T>(real * (1 + imaginary * imaginary), imaginary * secant * secant) /
         (1 + real * real * imaginary * imaginary);
}
__WG_COMPLEX_UNARY(complex<T>, sin) { return detail::over_i(thrust::sinh(detail::times_i(z))); }
__WG_COMPLEX_UNARY(complex<T>, cos) { return thrust::cosh(detail::times_i(z)); }
__WG_COMPLEX_UNARY(complex<T>, tan) { return detail::over_i(thrust::tanh(detail::times_i(z))); }

// Kahan's formulas for the inverses, which keep the side of a branch cut and lose no digits near zero.
__WG_COMPLEX_UNARY(complex<T>, asin) {
  const complex<T> below = thrust::sqrt(T(1) - z), above = thrust::sqrt(T(1) + z);
  return {std::atan2(z.real(), (below * above).real()), std::asinh((thrust::conj(below) * above).imag())};
}
__WG_COMPLEX_UNARY(complex<T>, acos) {
  const complex<T> below = thrust::sqrt(T(1) - z), above = thrust::sqrt(T(1) + z);
  return {2 * std::atan2(below.real(), above.real()), std::asinh((thrust::conj(above) * below).imag())};
}
__WG_COMPLEX_UNARY(complex<T>, acosh) {
  const complex<T> below = thrust::sqrt(z - T(1)), above = thrust::sqrt(z + T(1));
  return {std::asinh((thrust::conj(below) * above).real()), 2 * std::atan2(below.imag(), above.real())};
}
__WG_COMPLEX_UNARY(complex<T>, atanh) {
  const T x = z.real(), y = z.imag(), side = std::fabs(x);
  return {std::copysign(std::log1p(4 * side / ((1 - side) * (1 - side) + y * y)) / 4, x),
          std::atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2};
}
__WG_COMPLEX_UNARY(complex<T>, asinh) { return detail::over_i(thrust::asin(detail::times_i(z))); }
__WG_COMPLEX_UNARY(complex<T>, atan) { return detail::over_i(thrust::atanh(detail::times_i(z))); }
// clang-format on

template <class T, class Char, class Traits>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& stream, const complex<T>& z) {
  return stream << std::complex<T>(z.real(), z.imag());
}

}  // namespace thrust

#undef __WG_COMPLEX_FUNCTION
#undef __WG_COMPLEX_BINARY
#undef __WG_COMPLEX_UNARY

#include <wg/restore_macros.h>
