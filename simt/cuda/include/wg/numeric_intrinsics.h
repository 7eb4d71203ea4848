// Intrinsics for integers, conversions, directed rounding and fast approximate math.
#pragma once
#pragma clang system_header

#include "flush_to_zero.h"

// clang-format off
// --- Integers.

__WG_DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
__WG_DEVICE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__WG_DEVICE int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
__WG_DEVICE int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
__WG_DEVICE int __ffs(int x) { return 32 - __clz(x & -unsigned(x)); }
__WG_DEVICE int __ffsll(long long x) { return 64 - __clzll(x & -(unsigned long long)x); }
__WG_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__WG_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
__WG_DEVICE unsigned __byte_perm(unsigned x, unsigned y, unsigned s) { return __nvvm_prmt(x, y, s & 0x7777); }
__WG_DEVICE unsigned __fns(unsigned mask, unsigned base, int offset) { return __nvvm_fns(mask, base, offset); }
__WG_DEVICE int __mul24(int x, int y) { return __nvvm_mul24_i(x, y); }
__WG_DEVICE unsigned __umul24(unsigned x, unsigned y) { return __nvvm_mul24_ui(x, y); }
__WG_DEVICE int __mulhi(int x, int y) { return __nvvm_mulhi_i(x, y); }
__WG_DEVICE unsigned __umulhi(unsigned x, unsigned y) { return __nvvm_mulhi_ui(x, y); }
__WG_DEVICE long long __mul64hi(long long x, long long y) { return __nvvm_mulhi_ll(x, y); }
__WG_DEVICE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) { return __nvvm_mulhi_ull(x, y); }
__WG_DEVICE unsigned __sad(int x, int y, unsigned z) { return __nvvm_sad_i(x, y, z); }
__WG_DEVICE unsigned __usad(unsigned x, unsigned y, unsigned z) { return __nvvm_sad_ui(x, y, z); }
__WG_DEVICE int __hadd(int x, int y) { return (x & y) + ((x ^ y) >> 1); }
__WG_DEVICE int __rhadd(int x, int y) { return (x | y) - ((x ^ y) >> 1); }
__WG_DEVICE unsigned __uhadd(unsigned x, unsigned y) { return (x & y) + ((x ^ y) >> 1); }
__WG_DEVICE unsigned __urhadd(unsigned x, unsigned y) { return (x | y) - ((x ^ y) >> 1); }

#define __WG_TERNARY(T, name, instruction)                                  \
  __WG_DEVICE T name(T a, T b, T c) {                                       \
    T result;                                                               \
    asm(instruction " %0, %1, %2, %3;" : "=r"(result) : "r"(a), "r"(b), "r"(c)); \
    return result;                                                          \
  }
__WG_TERNARY(unsigned, __funnelshift_l, "shf.l.wrap.b32")
__WG_TERNARY(unsigned, __funnelshift_lc, "shf.l.clamp.b32")
__WG_TERNARY(unsigned, __funnelshift_r, "shf.r.wrap.b32")
__WG_TERNARY(unsigned, __funnelshift_rc, "shf.r.clamp.b32")
__WG_TERNARY(int, __dp4a, "dp4a.s32.s32")
__WG_TERNARY(unsigned, __dp4a, "dp4a.u32.u32")
__WG_TERNARY(int, __dp2a_lo, "dp2a.lo.s32.s32")
__WG_TERNARY(unsigned, __dp2a_lo, "dp2a.lo.u32.u32")
__WG_TERNARY(int, __dp2a_hi, "dp2a.hi.s32.s32")
__WG_TERNARY(unsigned, __dp2a_hi, "dp2a.hi.u32.u32")
__WG_DEVICE int __dp4a(char4 a, char4 b, int c) { return __dp4a(__wg::bit_cast<int>(a), __wg::bit_cast<int>(b), c); }
__WG_DEVICE unsigned __dp4a(uchar4 a, uchar4 b, unsigned c) {
  return __dp4a(__wg::bit_cast<unsigned>(a), __wg::bit_cast<unsigned>(b), c);
}

// --- The same bits as another type.

__WG_DEVICE float __int_as_float(int x) { return __wg::bit_cast<float>(x); }
__WG_DEVICE float __uint_as_float(unsigned x) { return __wg::bit_cast<float>(x); }
__WG_DEVICE int __float_as_int(float x) { return __wg::bit_cast<int>(x); }
__WG_DEVICE unsigned __float_as_uint(float x) { return __wg::bit_cast<unsigned>(x); }
__WG_DEVICE double __longlong_as_double(long long x) { return __wg::bit_cast<double>(x); }
__WG_DEVICE long long __double_as_longlong(double x) { return __wg::bit_cast<long long>(x); }
__WG_DEVICE int __double2hiint(double x) { return __nvvm_d2i_hi(x); }
__WG_DEVICE int __double2loint(double x) { return __nvvm_d2i_lo(x); }
__WG_DEVICE double __hiloint2double(int high, int low) { return __nvvm_lohi_i2d(low, high); }

// --- Conversions and arithmetic in each rounding mode. CUDA's rd and ru are PTX's rm and rp.

#define __WG_BUILT_IN_f __WG_FTZ_BUILT_IN
#define __WG_BUILT_IN_d(name) name##_d
#define __WG_ROUNDED_ARITHMETIC(T, t, mode, ptx)                                                     \
  __WG_DEVICE T __##t##add_##mode(T x, T y) { return __WG_BUILT_IN_##t(__nvvm_add_##ptx)(x, y); }    \
  __WG_DEVICE T __##t##sub_##mode(T x, T y) { return __WG_BUILT_IN_##t(__nvvm_add_##ptx)(x, -y); }   \
  __WG_DEVICE T __##t##mul_##mode(T x, T y) { return __WG_BUILT_IN_##t(__nvvm_mul_##ptx)(x, y); }    \
  __WG_DEVICE T __##t##div_##mode(T x, T y) { return __WG_BUILT_IN_##t(__nvvm_div_##ptx)(x, y); }    \
  __WG_DEVICE T __##t##rcp_##mode(T x) { return __WG_BUILT_IN_##t(__nvvm_rcp_##ptx)(x); }            \
  __WG_DEVICE T __##t##sqrt_##mode(T x) { return __WG_BUILT_IN_##t(__nvvm_sqrt_##ptx)(x); }

// Clang's built-ins for these fold into plain casts, which are undefined out of range where the instruction saturates.
#define __WG_CONVERSION(To, to, From, from, name, instruction)                                    \
  __WG_DEVICE To name(From x) {                                                                   \
    To result;                                                                                    \
    asm(instruction " %0, %1;" : "=" to(result) : from(x));                                       \
    return result;                                                                                \
  }
#define __WG_FTZ_float __WG_FTZ
#define __WG_FTZ_double
#define __WG_CONVERSIONS(Float, f, ftype, Int, int_name, i, itype, mode, ptx)                                    \
  __WG_CONVERSION(Int, i, Float, f, __##Float##2##int_name##_##mode, "cvt." #ptx "i" __WG_FTZ_##Float "." itype "." ftype) \
  __WG_CONVERSION(Float, f, Int, i, __##int_name##2##Float##_##mode, "cvt." #ptx "." ftype "." itype)
#define __WG_INTEGER_CONVERSIONS(Float, f, ftype, mode, ptx)                                      \
  __WG_CONVERSIONS(Float, f, ftype, int, int, "r", "s32", mode, ptx)                              \
  __WG_CONVERSIONS(Float, f, ftype, unsigned, uint, "r", "u32", mode, ptx)                        \
  __WG_CONVERSIONS(Float, f, ftype, long long, ll, "l", "s64", mode, ptx)                         \
  __WG_CONVERSIONS(Float, f, ftype, unsigned long long, ull, "l", "u64", mode, ptx)

#define __WG_ROUNDING_MODE(mode, ptx)                                                                    \
  __WG_ROUNDED_ARITHMETIC(float, f, mode, ptx)                                                           \
  __WG_ROUNDED_ARITHMETIC(double, d, mode, ptx)                                                          \
  __WG_INTEGER_CONVERSIONS(float, "f", "f32", mode, ptx)                                                 \
  __WG_INTEGER_CONVERSIONS(double, "d", "f64", mode, ptx)                                                \
  __WG_DEVICE float __double2float_##mode(double x) { return __nvvm_d2f_##ptx(x); }                      \
  __WG_DEVICE float __fmaf_##mode(float x, float y, float z) { return __WG_BUILT_IN_f(__nvvm_fma_##ptx)(x, y, z); } \
  __WG_DEVICE double __fma_##mode(double x, double y, double z) { return __nvvm_fma_##ptx##_d(x, y, z); }
__WG_ROUNDING_MODE(rn, rn)
__WG_ROUNDING_MODE(rz, rz)
__WG_ROUNDING_MODE(rd, rm)
__WG_ROUNDING_MODE(ru, rp)

// --- Fast approximations, on the special function unit.

namespace __wg {
__WG_DEVICE float fast_sin(float x) { return __nvvm_sin_approx_f(x); }
__WG_DEVICE float fast_cos(float x) { return __nvvm_cos_approx_f(x); }
__WG_DEVICE float fast_tan(float x) { return __nvvm_div_approx_f(fast_sin(x), fast_cos(x)); }
__WG_DEVICE float fast_exp(float x) { return __nvvm_ex2_approx_f(x * 1.44269504088896340736f); }
__WG_DEVICE float fast_exp10(float x) { return __nvvm_ex2_approx_f(x * 3.32192809488736234787f); }
__WG_DEVICE float fast_log(float x) { return __nvvm_lg2_approx_f(x) * 0.69314718055994530942f; }
__WG_DEVICE float fast_log10(float x) { return __nvvm_lg2_approx_f(x) * 0.30102999566398119521f; }
__WG_DEVICE float fast_pow(float x, float y) { return __nvvm_ex2_approx_f(y * __nvvm_lg2_approx_f(x)); }
__WG_DEVICE float fast_tanh(float x) { asm("tanh.approx.f32 %0, %0;" : "+f"(x)); return x; }
}  // namespace __wg

__WG_DEVICE float __tanhf(float x) { return __wg::fast_tanh(x); }
__WG_DEVICE float __sinf(float x) { return __wg::fast_sin(x); }
__WG_DEVICE float __cosf(float x) { return __wg::fast_cos(x); }
__WG_DEVICE float __tanf(float x) { return __wg::fast_tan(x); }
__WG_DEVICE void __sincosf(float x, float* sine, float* cosine) { *sine = __sinf(x); *cosine = __cosf(x); }
__WG_DEVICE float __expf(float x) { return __wg::fast_exp(x); }
__WG_DEVICE float __exp10f(float x) { return __wg::fast_exp10(x); }
__WG_DEVICE float __logf(float x) { return __wg::fast_log(x); }
__WG_DEVICE float __log2f(float x) { return __nvvm_lg2_approx_f(x); }
__WG_DEVICE float __log10f(float x) { return __wg::fast_log10(x); }
__WG_DEVICE float __powf(float x, float y) { return __wg::fast_pow(x, y); }
__WG_DEVICE float __fdividef(float x, float y) { return __nvvm_div_approx_f(x, y); }
__WG_DEVICE float __frsqrt_rn(float x) { return float(1 / __builtin_sqrt(double(x))); }
__WG_DEVICE float __saturatef(float x) { return __nvvm_saturate_f(x); }
// clang-format on
