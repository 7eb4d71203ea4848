// Half precision: __half, __half2 and their intrinsics, for host and device.
#ifndef __CUDA_FP16_H__
#define __CUDA_FP16_H__

#include "wg/hide_macros.h"
#ifdef __cplusplus
#define __CUDA_FP16_TYPES_EXIST__

struct __nv_bfloat16;

#define __WG_ONE __half
#define __WG_OTHER __nv_bfloat16
#define __WG_TWO __half2
#define __WG_ONE_RAW __half_raw
#define __WG_TWO_RAW __half2_raw
#define __WG_NAMED(prefix, suffix) prefix##half##suffix
#define __WG_DOUBLED __half2half2
#define __WG_NATIVE _Float16
#define __WG_PTX "f16"
#define __WG_FRACTION_BITS 10
#define __WG_HAS_SAT
#ifndef __CUDA_NO_HALF_OPERATORS__
#define __WG_WITH_OPERATORS
#endif
#include "wg/narrow_float.h"

using half = __half;
using half2 = __half2;
using nv_half = __half;
using nv_half2 = __half2;
using __nv_half = __half;
using __nv_half2 = __half2;

#define CUDART_INF_FP16 __ushort_as_half(0x7C00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7FFF)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7BFF)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_ONE_FP16 __ushort_as_half(0x3C00)

#endif

#include "wg/restore_macros.h"

#endif
