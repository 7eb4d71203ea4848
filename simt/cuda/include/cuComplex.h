/* Complex numbers as pairs: the real part is x and the imaginary part y. */
#ifndef CU_COMPLEX_H_
#define CU_COMPLEX_H_

#ifndef __CUDACC_RTC__
#include <math.h>
#endif

#include "vector_functions.h"

typedef float2 cuFloatComplex;
typedef double2 cuDoubleComplex;
typedef cuFloatComplex cuComplex;
#define make_cuComplex make_cuFloatComplex

/* clang-format off */
#define __WG_COMPLEX(Z, T, f)                                                                                  \
  __WG_HOST_DEVICE Z make_##Z(T real, T imaginary) { return make_##T##2(real, imaginary); }                    \
  __WG_HOST_DEVICE T cuCreal##f(Z a) { return a.x; }                                                           \
  __WG_HOST_DEVICE T cuCimag##f(Z a) { return a.y; }                                                           \
  __WG_HOST_DEVICE T cuCabs##f(Z a) { return hypot##f(a.x, a.y); }                                             \
  __WG_HOST_DEVICE Z cuConj##f(Z a) { return make_##Z(a.x, -a.y); }                                            \
  __WG_HOST_DEVICE Z cuCadd##f(Z a, Z b) { return make_##Z(a.x + b.x, a.y + b.y); }                            \
  __WG_HOST_DEVICE Z cuCsub##f(Z a, Z b) { return make_##Z(a.x - b.x, a.y - b.y); }                            \
  __WG_HOST_DEVICE Z cuCmul##f(Z a, Z b) { return make_##Z(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }    \
  __WG_HOST_DEVICE Z cuCfma##f(Z a, Z b, Z c) { return cuCadd##f(cuCmul##f(a, b), c); }                        \
  __WG_HOST_DEVICE Z cuCdiv##f(Z a, Z b) {                                                                     \
    const T length = cuCabs##f(b); /* Its square could overflow. */                                            \
    const Z turned = cuCmul##f(a, make_##Z(b.x / length, -b.y / length));                                      \
    return make_##Z(turned.x / length, turned.y / length);                                                     \
  }
/* clang-format on */
__WG_COMPLEX(cuFloatComplex, float, f)
__WG_COMPLEX(cuDoubleComplex, double, )

__WG_HOST_DEVICE cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return make_double2(a.x, a.y); }
__WG_HOST_DEVICE cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) { return make_float2(a.x, a.y); }

#endif
