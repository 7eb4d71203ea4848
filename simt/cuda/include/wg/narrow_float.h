// A 16-bit floating-point type and its pair. cuda_fp16.h and cuda_bf16.h each include this, having defined the macros
// that it undefines at its end. __WG_NAMED(__float2, _rn) is __float2half_rn or __float2bfloat16_rn.
#pragma GCC system_header

#include "narrow_host.h"

// clang-format off
struct __align__(2) __WG_ONE_RAW { unsigned short x; };
struct __align__(4) __WG_TWO_RAW { unsigned short x, y; };

struct __align__(2) __WG_ONE {
  unsigned short __x;

  __WG_ONE() = default;
  __WG_METHOD constexpr __WG_ONE(const __WG_ONE_RAW& raw) : __x(raw.x) {}
  __WG_METHOD explicit __WG_ONE(const __WG_OTHER&);  // Defined by cuda_bf16.h.
  __WG_METHOD __WG_ONE(float);
  __WG_METHOD __WG_ONE(double);
  __WG_METHOD __WG_ONE(int);
  __WG_METHOD __WG_ONE(unsigned);
  __WG_METHOD __WG_ONE(long long);
  __WG_METHOD __WG_ONE(unsigned long long);
  __WG_METHOD __WG_ONE(long value) : __WG_ONE((long long)value) {}
  __WG_METHOD __WG_ONE(unsigned long value) : __WG_ONE((unsigned long long)value) {}

  __WG_METHOD operator float() const {
#ifdef __CUDA_ARCH__
    return __builtin_bit_cast(__WG_NATIVE, __x);
#else
    return __wg::HostFormat<__WG_FRACTION_BITS>::widen(__x);
#endif
  }
  // Unlike a float's, these saturate.
  __WG_METHOD operator signed char() const;
  __WG_METHOD operator unsigned char() const;
  __WG_METHOD operator short() const;
  __WG_METHOD operator unsigned short() const;
  __WG_METHOD operator int() const;
  __WG_METHOD operator unsigned() const;
  __WG_METHOD operator long long() const;
  __WG_METHOD operator unsigned long long() const;
  __WG_METHOD operator char() const { return char(-1) < 0 ? operator signed char() : operator unsigned char(); }
  __WG_METHOD operator long() const { return operator long long(); }
  __WG_METHOD operator unsigned long() const { return operator unsigned long long(); }
  __WG_METHOD constexpr operator bool() const { return (__x & 0x7FFF) != 0; }
  __WG_METHOD operator __WG_ONE_RAW() const volatile { return {__x}; }
  __WG_METHOD void operator=(const __WG_ONE_RAW& raw) volatile { __x = raw.x; }
  __WG_METHOD __WG_ONE& operator=(const __WG_ONE_RAW& raw) { __x = raw.x; return *this; }
};

struct __align__(4) __WG_TWO {
  __WG_ONE x, y;

  __WG_TWO() = default;
  __WG_METHOD constexpr __WG_TWO(const __WG_ONE& low, const __WG_ONE& high) : x(low), y(high) {}
  __WG_METHOD __WG_TWO(const __WG_TWO_RAW& raw) : x(__WG_ONE_RAW{raw.x}), y(__WG_ONE_RAW{raw.y}) {}
  __WG_METHOD operator __WG_TWO_RAW() const { return {x.__x, y.__x}; }
};

namespace __wg {
__WG_HOST_DEVICE unsigned word(__WG_TWO a) { unsigned bits; __builtin_memcpy(&bits, &a, 4); return bits; }
__WG_HOST_DEVICE __WG_TWO __WG_NAMED(pair_of_, )(unsigned bits) { __WG_TWO a; __builtin_memcpy(&a, &bits, 4); return a; }
}  // namespace __wg

#define __WG_ROUNDED(...) __WG_ONE(__WG_ONE_RAW{__wg::HostFormat<__WG_FRACTION_BITS>::narrow(__VA_ARGS__)})
#define __WG_GIVES_ONE(...) __WG_EITHER(unsigned short, "h", __WG_NAMED(__ushort_as_, ), __VA_ARGS__)
#define __WG_GIVES_TWO(...) __WG_EITHER(unsigned, "r", __wg::__WG_NAMED(pair_of_, ), __VA_ARGS__)

// --- Conversions.

__WG_HOST_DEVICE __WG_ONE __WG_NAMED(__ushort_as_, )(unsigned short a) { return __WG_ONE_RAW{a}; }

#define __WG_FROM(T, name, constraint, type, mode, ptx)                                                           \
  __WG_HOST_DEVICE __WG_ONE name(T a) {                                                                           \
    __WG_GIVES_ONE("cvt." ptx "." __WG_PTX "." type " %0, %1;", __WG_ROUNDED(a, __wg::Round::mode), constraint(a)) \
  }
#define __WG_INTEGER(T, word, constraint, type, mode, ptx)                                                        \
  __WG_FROM(T, __WG_NAMED(__##word##2, _##mode), constraint, type, mode, ptx)                                     \
  __WG_HOST_DEVICE T __WG_NAMED(__, 2##word##_##mode)(__WG_ONE a) {                                               \
    __WG_EITHER(T, constraint, (T), "cvt." ptx "i." type "." __WG_PTX " %0, %1;",                                    \
                __wg::host_integer<T>(a, __wg::Round::mode), "h"(a.__x))                                          \
  }
#define __WG_MODE(mode, ptx)                                                                                      \
  __WG_FROM(float, __WG_NAMED(__float2, _##mode), "f", "f32", mode, ptx)                                          \
  __WG_INTEGER(short, short, "h", "s16", mode, ptx) __WG_INTEGER(unsigned short, ushort, "h", "u16", mode, ptx)   \
  __WG_INTEGER(int, int, "r", "s32", mode, ptx) __WG_INTEGER(unsigned, uint, "r", "u32", mode, ptx)               \
  __WG_INTEGER(long long, ll, "l", "s64", mode, ptx) __WG_INTEGER(unsigned long long, ull, "l", "u64", mode, ptx)
__WG_MODE(rn, "rn") __WG_MODE(rz, "rz") __WG_MODE(rd, "rm") __WG_MODE(ru, "rp")
__WG_FROM(double, __WG_NAMED(__double2, ), "d", "f64", rn, "rn")

// Through clang's own type, since it will not unroll a loop that holds inline assembly.
__WG_METHOD __WG_ONE::__WG_ONE(float a) {
#ifdef __CUDA_ARCH__
  __x = __builtin_bit_cast(unsigned short, __WG_NATIVE(a));
#else
  __x = __WG_NAMED(__float2, _rn)(a).__x;
#endif
}
__WG_METHOD __WG_ONE::__WG_ONE(double a) : __WG_ONE(__WG_NAMED(__double2, )(a)) {}
__WG_METHOD __WG_ONE::__WG_ONE(int a) : __WG_ONE(__WG_NAMED(__int2, _rn)(a)) {}
__WG_METHOD __WG_ONE::__WG_ONE(unsigned a) : __WG_ONE(__WG_NAMED(__uint2, _rn)(a)) {}
__WG_METHOD __WG_ONE::__WG_ONE(long long a) : __WG_ONE(__WG_NAMED(__ll2, _rn)(a)) {}
__WG_METHOD __WG_ONE::__WG_ONE(unsigned long long a) : __WG_ONE(__WG_NAMED(__ull2, _rn)(a)) {}

#define __WG_BYTE(T, word, lowest, highest)                                                                       \
  __WG_HOST_DEVICE T __WG_NAMED(__, 2##word##_rz)(__WG_ONE a) {                                                   \
    const int whole = __WG_NAMED(__, 2int_rz)(a);                                                                 \
    return whole < lowest ? lowest : whole > highest ? highest : whole;                                           \
  }
__WG_BYTE(signed char, char, -128, 127) __WG_BYTE(unsigned char, uchar, 0, 255)
#define __WG_CAST(T, word) __WG_METHOD __WG_ONE::operator T() const { return __WG_NAMED(__, 2##word##_rz)(*this); }
__WG_CAST(signed char, char) __WG_CAST(unsigned char, uchar) __WG_CAST(short, short) __WG_CAST(unsigned short, ushort)
__WG_CAST(int, int) __WG_CAST(unsigned, uint) __WG_CAST(long long, ll) __WG_CAST(unsigned long long, ull)

__WG_HOST_DEVICE __WG_ONE __WG_NAMED(__float2, )(float a) { return a; }
__WG_HOST_DEVICE float __WG_NAMED(__, 2float)(__WG_ONE a) { return a; }
__WG_HOST_DEVICE unsigned short __WG_NAMED(__, _as_ushort)(__WG_ONE a) { return a.__x; }
__WG_HOST_DEVICE short __WG_NAMED(__, _as_short)(__WG_ONE a) { return a.__x; }
__WG_HOST_DEVICE __WG_ONE __WG_NAMED(__short_as_, )(short a) { return __WG_ONE_RAW{(unsigned short)a}; }

__WG_HOST_DEVICE __WG_TWO __WG_NAMED(__floats2, 2_rn)(float low, float high) {
  __WG_GIVES_TWO("cvt.rn." __WG_PTX "x2.f32 %0, %1, %2;", __WG_TWO(low, high), "f"(high), "f"(low))
}
__WG_HOST_DEVICE __WG_TWO __WG_NAMED(__float2, 2_rn)(float a) { return __WG_NAMED(__floats2, 2_rn)(a, a); }
__WG_HOST_DEVICE __WG_TWO __WG_NAMED(__float22, 2_rn)(float2 a) { return __WG_NAMED(__floats2, 2_rn)(a.x, a.y); }
__WG_HOST_DEVICE float2 __WG_NAMED(__, 22float2)(__WG_TWO a) { return make_float2(a.x, a.y); }
__WG_HOST_DEVICE float __low2float(__WG_TWO a) { return a.x; }
__WG_HOST_DEVICE float __high2float(__WG_TWO a) { return a.y; }
__WG_HOST_DEVICE __WG_ONE __WG_NAMED(__low2, )(__WG_TWO a) { return a.x; }
__WG_HOST_DEVICE __WG_ONE __WG_NAMED(__high2, )(__WG_TWO a) { return a.y; }
__WG_HOST_DEVICE __WG_TWO __WG_NAMED(make_, 2)(__WG_ONE low, __WG_ONE high) { return {low, high}; }
__WG_HOST_DEVICE __WG_TWO __WG_NAMED(__halves2, 2)(__WG_ONE low, __WG_ONE high) { return {low, high}; }
__WG_HOST_DEVICE __WG_TWO __WG_DOUBLED(__WG_ONE a) { return {a, a}; }
__WG_HOST_DEVICE __WG_TWO __WG_NAMED(__low2, 2)(__WG_TWO a) { return {a.x, a.x}; }
__WG_HOST_DEVICE __WG_TWO __WG_NAMED(__high2, 2)(__WG_TWO a) { return {a.y, a.y}; }
__WG_HOST_DEVICE __WG_TWO __WG_NAMED(__lows2, 2)(__WG_TWO a, __WG_TWO b) { return {a.x, b.x}; }
__WG_HOST_DEVICE __WG_TWO __WG_NAMED(__highs2, 2)(__WG_TWO a, __WG_TWO b) { return {a.y, b.y}; }
__WG_HOST_DEVICE __WG_TWO __lowhigh2highlow(__WG_TWO a) { return {a.y, a.x}; }

#include "narrow_arithmetic.h"
#ifdef __CUDA__
#include "narrow_device.h"
#endif
// clang-format on

#undef __WG_ONE
#undef __WG_OTHER
#undef __WG_TWO
#undef __WG_ONE_RAW
#undef __WG_TWO_RAW
#undef __WG_NAMED
#undef __WG_DOUBLED
#undef __WG_NATIVE
#undef __WG_PTX
#undef __WG_FRACTION_BITS
#undef __WG_WITH_OPERATORS
#undef __WG_HAS_SAT
