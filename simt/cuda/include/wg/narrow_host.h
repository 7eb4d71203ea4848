// What the two 16-bit formats have in common. The device has an instruction for each operation; the host computes
// in long double and rounds.
#pragma once
#pragma GCC system_header

#include "../vector_functions.h"

namespace __wg {

// Named as in the intrinsics.
enum class Round { rn, rz, rd, ru };

template <int FractionBits>
struct HostFormat {
  static constexpr int kLeastNormal = 1 << FractionBits;
  static constexpr int kInfinity = 0x8000 - kLeastNormal;
  static constexpr int kLeastExponent = 1 - kInfinity / kLeastNormal / 2;

  static float widen(unsigned short bits) {
    const int field = (bits & kInfinity) / kLeastNormal;
    const int fraction = bits % kLeastNormal;
    float size = field == 0 ? __builtin_ldexpf(fraction, kLeastExponent - FractionBits)
                            : __builtin_ldexpf(kLeastNormal + fraction, kLeastExponent + field - 1 - FractionBits);
    if ((bits & kInfinity) == kInfinity) size = fraction == 0 ? __builtin_inff() : __builtin_nanf("");
    return bits & 0x8000 ? -size : size;
  }

  static unsigned short narrow(long double value, Round round = Round::rn) {
    if (__builtin_isnan(value)) return 0x7FFF;
    const int sign = __builtin_signbit(value) ? 0x8000 : 0;
    if (__builtin_isinf(value)) return sign | kInfinity;
    const int own_exponent = __builtin_ilogbl(value);
    const int exponent = own_exponent < kLeastExponent ? kLeastExponent : own_exponent;
    const long double steps = __builtin_ldexpl(__builtin_fabsl(value), FractionBits - exponent);
    const bool outward = round == (sign ? Round::rd : Round::ru);
    const int whole = round == Round::rn ? __builtin_rintl(steps) : outward ? __builtin_ceill(steps) : steps;
    const int size = (exponent - kLeastExponent) * kLeastNormal + whole;
    return sign | (size < kInfinity ? size : round == Round::rn || outward ? kInfinity : kInfinity - 1);
  }
};

/// Saturates, and takes NaN to what the instruction does.
template <class T>
T host_integer(float value, Round round) {
  if (__builtin_isnan(value)) return sizeof(T) == 8 ? T(1ULL << 63) : T(0);
  const long double whole = round == Round::rn   ? __builtin_rintf(value)
                            : round == Round::rz ? __builtin_truncf(value)
                            : round == Round::rd ? __builtin_floorf(value)
                                                 : __builtin_ceilf(value);
  const T lowest = T(-1) < T(0) ? T(1ULL << (8 * sizeof(T) - 1)) : T(0);
  return whole <= lowest ? lowest : whole >= T(~lowest) ? T(~lowest) : T(whole);
}

inline float host_saturated(float a) { return a > 1 ? 1 : a > 0 ? a : 0; }
inline float host_min(float a, float b) { return a == b && __builtin_signbit(a) ? a : a < b || b != b ? a : b; }

}  // namespace __wg

// The body of a function. On the device an instruction writes a `Register`, which `convert` makes the result.
#ifdef __CUDA_ARCH__
#define __WG_EITHER(Register, constraint, convert, instruction, on_host, ...) \
  Register result;                                                            \
  asm(instruction : "=" constraint(result) : __VA_ARGS__);                    \
  return convert(result);
#else
#define __WG_EITHER(Register, constraint, convert, instruction, on_host, ...) return on_host;
#endif
#define __WG_METHOD __host__ __device__ __WG_INLINE
