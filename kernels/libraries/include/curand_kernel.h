// cuRAND's device API: from random bits to uniform and normal numbers, by the same arithmetic as NVIDIA's.
#ifndef CURAND_KERNEL_H_
#define CURAND_KERNEL_H_

#include <wg/hide_macros.h>

#ifndef __CUDACC_RTC__
#include <math.h>
#endif

#include "curand.h"
#include "wg/random_states.h"

#define __WG_FOR_ANY_STATE \
  template <class State>   \
  __WG_HOST_DEVICE

// --- Uniform numbers, in (0, 1].

namespace __wg {

/// The middle of one of 2^32 equal parts of (0, top].
__WG_HOST_DEVICE float scaled(unsigned bits, float top) { return bits * (top / 4294967296.0f) + top / 8589934592.0f; }

/// With as many random bits as the generator puts in a double: 53 of two draws, or one draw of MRG32k3a.
__WG_HOST_DEVICE double full_uniform(curandStateMRG32k3a* state) { return next_mrg(state) * 2.3283065498378288e-10; }
__WG_FOR_ANY_STATE double full_uniform(State* state) {
  const double step = 1 / 9007199254740992.0;
  const unsigned low = curand(state);
  return (low ^ (unsigned long long)curand(state) << 21) * step + step / 2;
}

__WG_HOST_DEVICE float uniform_up_to(curandStateMRG32k3a* state, float top) { return float(full_uniform(state)) * top; }
__WG_FOR_ANY_STATE float uniform_up_to(State* state, float top) { return scaled(curand(state), top); }

}  // namespace __wg

__WG_FOR_ANY_STATE float curand_uniform(State* state) { return __wg::uniform_up_to(state, 1); }
__WG_FOR_ANY_STATE double curand_uniform_double(State* state) { return __wg::full_uniform(state); }
__WG_HOST_DEVICE double curand_uniform_double(curandStatePhilox4_32_10* state) {
  return (curand(state) + 1.0) / 4294967296.0;
}

// --- Normal numbers, two from each two uniform ones (Box and Muller, 1958).

namespace __wg {

__WG_FOR_ANY_STATE float2 normal_pair(State* state, float /*type*/) {
  const float radius = sqrtf(-2 * logf(curand_uniform(state))), angle = uniform_up_to(state, 6.2831855f);
#ifdef __CUDA_ARCH__
  return make_float2(radius * __sinf(angle), radius * __cosf(angle));
#else
  return make_float2(radius * sinf(angle), radius * cosf(angle));
#endif
}

__WG_FOR_ANY_STATE double2 normal_pair(State* state, double /*type*/) {
  const double radius = sqrt(-2 * log(full_uniform(state))), half_turns = 2 * full_uniform(state);
#ifdef __CUDA_ARCH__
  return make_double2(radius * sinpi(half_turns), radius * cospi(half_turns));
#else
  return make_double2(radius * sin(M_PI * half_turns), radius * cos(M_PI * half_turns));
#endif
}

enum { kNoSpare, kSpareIsNormal, kSpareIsLogNormal };

/// The spare number if it is of this kind, or else the first of a new pair.
template <class T, class DrawPair>
__WG_HOST_DEVICE T one_of_pair(int kind, int& spare_kind, T& spare, DrawPair draw_pair) {
  if (spare_kind == kind) return spare_kind = kNoSpare, spare;
  const auto pair = draw_pair();
  spare_kind = kind, spare = pair.y;
  return pair.x;
}

}  // namespace __wg

#define __WG_NORMALS(T, suffix, exponential)                                                                         \
  __WG_FOR_ANY_STATE T##2 curand_normal2##suffix(State* state) { return __wg::normal_pair(state, T()); }             \
  __WG_FOR_ANY_STATE T##2 curand_log_normal2##suffix(State* state, T mean, T deviation) {                            \
    const T##2 pair = curand_normal2##suffix(state);                                                                 \
    return make_##T##2(exponential(mean + deviation * pair.x), exponential(mean + deviation * pair.y));              \
  }                                                                                                                  \
  __WG_FOR_ANY_STATE T curand_normal##suffix(State* state) {                                                         \
    return __wg::one_of_pair(__wg::kSpareIsNormal, state->boxmuller_flag##suffix, state->boxmuller_extra##suffix,    \
                             [=] { return curand_normal2##suffix(state); });                                         \
  }                                                                                                                  \
  __WG_FOR_ANY_STATE T curand_log_normal##suffix(State* state, T mean, T deviation) {                                \
    return __wg::one_of_pair(__wg::kSpareIsLogNormal, state->boxmuller_flag##suffix, state->boxmuller_extra##suffix, \
                             [=] { return curand_log_normal2##suffix(state, mean, deviation); });                    \
  }                                                                                                                  \
  __WG_FOR_ANY_STATE T##4 curand_normal4##suffix(State* state) {                                                     \
    const T##2 low = curand_normal2##suffix(state), high = curand_normal2##suffix(state);                            \
    return T##4 {low.x, low.y, high.x, high.y};                                                                      \
  }                                                                                                                  \
  __WG_FOR_ANY_STATE T##4 curand_log_normal4##suffix(State* state, T mean, T deviation) {                            \
    const T##2 low = curand_log_normal2##suffix(state, mean, deviation);                                             \
    const T##2 high = curand_log_normal2##suffix(state, mean, deviation);                                            \
    return T##4 {low.x, low.y, high.x, high.y};                                                                      \
  }
__WG_NORMALS(float, , expf)
__WG_NORMALS(double, _double, exp)

// --- Several at once. Braces evaluate from left to right.

__WG_FOR_ANY_STATE uint4 curand4(State* s) { return uint4{curand(s), curand(s), curand(s), curand(s)}; }

__WG_FOR_ANY_STATE float4 curand_uniform4(State* s) {
  return float4{curand_uniform(s), curand_uniform(s), curand_uniform(s), curand_uniform(s)};
}

__WG_FOR_ANY_STATE double2 curand_uniform2_double(State* s) {
  return double2{__wg::full_uniform(s), __wg::full_uniform(s)};
}

__WG_FOR_ANY_STATE double4 curand_uniform4_double(State* s) {
  return double4{__wg::full_uniform(s), __wg::full_uniform(s), __wg::full_uniform(s), __wg::full_uniform(s)};
}

#include <wg/restore_macros.h>

#endif
