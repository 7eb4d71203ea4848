/* make_float4 and its kin. */
#ifndef __VECTOR_FUNCTIONS_H__
#define __VECTOR_FUNCTIONS_H__

#include "vector_types.h"

/* clang-format off */
#define __WG_VECTOR_MAKERS(name, T)                                                                       \
  __WG_HOST_DEVICE name##1 make_##name##1(T x) { name##1 v = {x}; return v; }                             \
  __WG_HOST_DEVICE name##2 make_##name##2(T x, T y) { name##2 v = {x, y}; return v; }                     \
  __WG_HOST_DEVICE name##3 make_##name##3(T x, T y, T z) { name##3 v = {x, y, z}; return v; }             \
  __WG_HOST_DEVICE name##4 make_##name##4(T x, T y, T z, T w) { name##4 v = {x, y, z, w}; return v; }
/* clang-format on */
__WG_VECTOR_FAMILIES(__WG_VECTOR_MAKERS)
#undef __WG_VECTOR_MAKERS

#endif
