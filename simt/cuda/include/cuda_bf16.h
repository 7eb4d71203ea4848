// bfloat16: __nv_bfloat16, __nv_bfloat162 and their intrinsics, for host and device.
#ifndef __CUDA_BF16_H__
#define __CUDA_BF16_H__

#include "cuda_fp16.h"
#include "wg/hide_macros.h"
#ifdef __cplusplus
#define __CUDA_BF16_TYPES_EXIST__

#define __WG_ONE __nv_bfloat16
#define __WG_OTHER __half
#define __WG_TWO __nv_bfloat162
#define __WG_ONE_RAW __nv_bfloat16_raw
#define __WG_TWO_RAW __nv_bfloat162_raw
#define __WG_NAMED(prefix, suffix) prefix##bfloat16##suffix
#define __WG_DOUBLED __bfloat162bfloat162
#define __WG_NATIVE __bf16
#define __WG_PTX "bf16"
#define __WG_FRACTION_BITS 7
#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
#define __WG_WITH_OPERATORS
#endif
#include "wg/narrow_float.h"

__WG_METHOD __half::__half(const __nv_bfloat16& a) : __half(float(a)) {}
__WG_METHOD __nv_bfloat16::__nv_bfloat16(const __half& a) : __nv_bfloat16(float(a)) {}

using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7F80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7FFF)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7F7F)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3F80)

#endif

#include "wg/restore_macros.h"

#endif
