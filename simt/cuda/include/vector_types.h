/* float4 and its kin, and dim3. */
#ifndef __VECTOR_TYPES_H__
#define __VECTOR_TYPES_H__

#include "host_defines.h"

/* X(name, element type) for every family of vectors. */
#define __WG_VECTOR_FAMILIES(X)    \
  X(char, signed char)             \
  X(uchar, unsigned char)          \
  X(short, short)                  \
  X(ushort, unsigned short)        \
  X(int, int)                      \
  X(uint, unsigned int)            \
  X(long, long)                    \
  X(ulong, unsigned long)          \
  X(longlong, long long)           \
  X(ulonglong, unsigned long long) \
  X(float, float)                  \
  X(double, double)

/* clang-format off */
#define __WG_VECTORS(name, T, align2, align4)                                                  \
  typedef struct name##1 { T x; } name##1;                                                     \
  typedef struct __align__(align2) name##2 { T x, y; } name##2;                                \
  typedef struct name##3 { T x, y, z; } name##3;                                               \
  typedef struct __align__(align4) name##4 { T x, y, z, w; } name##4;
/* clang-format on */

__WG_VECTORS(char, signed char, 2, 4)
__WG_VECTORS(uchar, unsigned char, 2, 4)
__WG_VECTORS(short, short, 4, 8)
__WG_VECTORS(ushort, unsigned short, 4, 8)
__WG_VECTORS(int, int, 8, 16)
__WG_VECTORS(uint, unsigned int, 8, 16)
__WG_VECTORS(float, float, 8, 16)
__WG_VECTORS(long, long, 16, 16)
__WG_VECTORS(ulong, unsigned long, 16, 16)
__WG_VECTORS(longlong, long long, 16, 16)
__WG_VECTORS(ulonglong, unsigned long long, 16, 16)
__WG_VECTORS(double, double, 16, 16)

typedef long4 long4_16a;
typedef ulong4 ulong4_16a;
typedef longlong4 longlong4_16a;
typedef ulonglong4 ulonglong4_16a;
typedef double4 double4_16a;

typedef struct dim3 {
  unsigned int x, y, z;
#ifdef __cplusplus
  __host__ __device__ __WG_INLINE constexpr dim3(unsigned int width = 1, unsigned int height = 1,
                                                 unsigned int depth = 1)
      : x(width), y(height), z(depth) {}
  __host__ __device__ __WG_INLINE constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
  __host__ __device__ __WG_INLINE constexpr operator uint3() const { return uint3{x, y, z}; }
#endif
} dim3;

#endif
