// Part of narrow_float.h: arithmetic, comparisons and operators, for host and device.
#pragma GCC system_header

// clang-format off
// `on_host` is an expression in x and y, the operands as floats, which have the bits to spare for a second rounding.
#define __WG_OF_ONE(name, instruction, on_host)                                                                    \
  __WG_HOST_DEVICE __WG_ONE name(__WG_ONE a) {                                                                    \
    const float x = a;                                                                                            \
    __WG_GIVES_ONE(instruction "." __WG_PTX " %0, %1;", __WG_ROUNDED(on_host), "h"(a.__x))                        \
  }                                                                                                               \
  __WG_HOST_DEVICE __WG_TWO name##2(__WG_TWO a) {                                                                 \
    __WG_GIVES_TWO(instruction "." __WG_PTX "x2 %0, %1;", __WG_TWO(name(a.x), name(a.y)), "r"(__wg::word(a)))     \
  }
#define __WG_OF_TWO(name, suffix, instruction, on_host)                                                           \
  __WG_HOST_DEVICE __WG_ONE name##suffix(__WG_ONE a, __WG_ONE b) {                                                \
    const float x = a, y = b;                                                                                     \
    __WG_GIVES_ONE(instruction "." __WG_PTX " %0, %1, %2;", __WG_ROUNDED(on_host), "h"(a.__x), "h"(b.__x))        \
  }                                                                                                               \
  __WG_HOST_DEVICE __WG_TWO name##2##suffix(__WG_TWO a, __WG_TWO b) {                                             \
    __WG_GIVES_TWO(instruction "." __WG_PTX "x2 %0, %1, %2;",                                                     \
                   __WG_TWO(name##suffix(a.x, b.x), name##suffix(a.y, b.y)), "r"(__wg::word(a)), "r"(__wg::word(b))) \
  }
#define __WG_BASIC(name, instruction, op)                                                                         \
  __WG_OF_TWO(name, , instruction, x op y)                                                                        \
  __WG_OF_TWO(name, _rn, instruction ".rn", x op y)

__WG_OF_ONE(__hneg, "neg", -x)
__WG_OF_ONE(__habs, "abs", __builtin_fabsf(x))
__WG_BASIC(__hadd, "add", +)
__WG_BASIC(__hsub, "sub", -)
__WG_BASIC(__hmul, "mul", *)
__WG_OF_TWO(__hmin, , "min", __wg::host_min(x, y))
__WG_OF_TWO(__hmax, , "max", -__wg::host_min(-x, -y))
__WG_OF_TWO(__hmin, _nan, "min.NaN", __builtin_isunordered(x, y) ? x + y : __wg::host_min(x, y))
__WG_OF_TWO(__hmax, _nan, "max.NaN", __builtin_isunordered(x, y) ? x + y : -__wg::host_min(-x, -y))

#ifdef __WG_HAS_SAT
__WG_OF_TWO(__hadd, _sat, "add.sat", __wg::host_saturated(x + y))
__WG_OF_TWO(__hsub, _sat, "sub.sat", __wg::host_saturated(x - y))
__WG_OF_TWO(__hmul, _sat, "mul.sat", __wg::host_saturated(x * y))
#else
// bfloat16 has no instructions that saturate. max takes NaN and -0 to 0.
namespace __wg {
__WG_HOST_DEVICE __WG_ONE saturated(__WG_ONE a) { return __hmin(__hmax(a, __WG_ONE(0.0f)), __WG_ONE(1.0f)); }
__WG_HOST_DEVICE __WG_TWO saturated(__WG_TWO a) { return __hmin2(__hmax2(a, {0.0f, 0.0f}), {1.0f, 1.0f}); }
}  // namespace __wg
#define __WG_SATURATING(T, name) __WG_HOST_DEVICE T name##_sat(T a, T b) { return __wg::saturated(name(a, b)); }
__WG_SATURATING(__WG_ONE, __hadd) __WG_SATURATING(__WG_ONE, __hsub) __WG_SATURATING(__WG_ONE, __hmul)
__WG_SATURATING(__WG_TWO, __hadd2) __WG_SATURATING(__WG_TWO, __hsub2) __WG_SATURATING(__WG_TWO, __hmul2)
#endif

__WG_HOST_DEVICE __WG_ONE __hdiv(__WG_ONE a, __WG_ONE b) { return float(a) / float(b); }
__WG_HOST_DEVICE __WG_TWO __h2div(__WG_TWO a, __WG_TWO b) { return {__hdiv(a.x, b.x), __hdiv(a.y, b.y)}; }

// For a pair, __hlt2 gives 1.0 or 0.0 in each half, __hlt2_mask all ones or none, and __hblt2 whether both hold.
#define __WG_COMPARISON(name, holds)                                                                              \
  __WG_HOST_DEVICE bool __h##name(__WG_ONE a, __WG_ONE b) {                                                       \
    const float x = a, y = b;                                                                                     \
    return holds;                                                                                                 \
  }                                                                                                               \
  __WG_HOST_DEVICE __WG_TWO __h##name##2(__WG_TWO a, __WG_TWO b) {                                                \
    __WG_GIVES_TWO("set." #name "." __WG_PTX "x2." __WG_PTX "x2 %0, %1, %2;",                                     \
                   __WG_TWO(__h##name(a.x, b.x), __h##name(a.y, b.y)), "r"(__wg::word(a)), "r"(__wg::word(b)))    \
  }                                                                                                               \
  __WG_HOST_DEVICE unsigned __h##name##2_mask(__WG_TWO a, __WG_TWO b) {                                           \
    return (__h##name(a.x, b.x) ? 0xFFFFu : 0) | (__h##name(a.y, b.y) ? 0xFFFF0000u : 0);                         \
  }                                                                                                               \
  __WG_HOST_DEVICE bool __hb##name##2(__WG_TWO a, __WG_TWO b) { return __h##name(a.x, b.x) & __h##name(a.y, b.y); }
__WG_COMPARISON(eq, x == y) __WG_COMPARISON(equ, !__builtin_islessgreater(x, y))
__WG_COMPARISON(neu, x != y) __WG_COMPARISON(ne, __builtin_islessgreater(x, y))
__WG_COMPARISON(lt, x < y) __WG_COMPARISON(ltu, !(x >= y))
__WG_COMPARISON(le, x <= y) __WG_COMPARISON(leu, !(x > y))
__WG_COMPARISON(gt, x > y) __WG_COMPARISON(gtu, !(x <= y))
__WG_COMPARISON(ge, x >= y) __WG_COMPARISON(geu, !(x < y))
__WG_HOST_DEVICE bool __hisnan(__WG_ONE a) { return __hneu(a, a); }
__WG_HOST_DEVICE __WG_TWO __hisnan2(__WG_TWO a) { return __hneu2(a, a); }
__WG_HOST_DEVICE int __hisinf(__WG_ONE a) { return !__builtin_isinf(float(a)) ? 0 : float(a) < 0 ? -1 : 1; }

#ifdef __WG_WITH_OPERATORS
#define __WG_OPERATOR(T, op, function)                                                                            \
  __WG_HOST_DEVICE T operator op(const T& a, const T& b) { return function(a, b); }                               \
  __WG_HOST_DEVICE T& operator op##=(T& a, const T& b) { return a = function(a, b); }
#define __WG_STEP(T, op, function, ...)                                                                           \
  __WG_HOST_DEVICE T& operator op(T& a) { return a = function(a, T(__VA_ARGS__)); }                               \
  __WG_HOST_DEVICE T operator op(T& a, int) { const T before = a; op a; return before; }
#define __WG_RELATION(op, name)                                                                                   \
  __WG_HOST_DEVICE bool operator op(const __WG_ONE& a, const __WG_ONE& b) { return __h##name(a, b); }             \
  __WG_HOST_DEVICE bool operator op(const __WG_TWO& a, const __WG_TWO& b) { return __hb##name##2(a, b); }
__WG_OPERATOR(__WG_ONE, +, __hadd) __WG_OPERATOR(__WG_TWO, +, __hadd2)
__WG_OPERATOR(__WG_ONE, -, __hsub) __WG_OPERATOR(__WG_TWO, -, __hsub2)
__WG_OPERATOR(__WG_ONE, *, __hmul) __WG_OPERATOR(__WG_TWO, *, __hmul2)
__WG_OPERATOR(__WG_ONE, /, __hdiv) __WG_OPERATOR(__WG_TWO, /, __h2div)
__WG_STEP(__WG_ONE, ++, __hadd, 1.0f) __WG_STEP(__WG_TWO, ++, __hadd2, 1.0f, 1.0f)
__WG_STEP(__WG_ONE, --, __hsub, 1.0f) __WG_STEP(__WG_TWO, --, __hsub2, 1.0f, 1.0f)
__WG_RELATION(==, eq) __WG_RELATION(!=, neu) __WG_RELATION(<, lt)
__WG_RELATION(<=, le) __WG_RELATION(>, gt) __WG_RELATION(>=, ge)
__WG_HOST_DEVICE __WG_ONE operator+(const __WG_ONE& a) { return a; }
__WG_HOST_DEVICE __WG_TWO operator+(const __WG_TWO& a) { return a; }
__WG_HOST_DEVICE __WG_ONE operator-(const __WG_ONE& a) { return __hneg(a); }
__WG_HOST_DEVICE __WG_TWO operator-(const __WG_TWO& a) { return __hneg2(a); }
#endif
// clang-format on
