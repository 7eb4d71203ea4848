// Under -ftz=true clang flushes denormal floats in ordinary arithmetic. These macros make the intrinsics do so too.
#pragma once
#pragma clang system_header

#ifdef __WG_FLUSH_TO_ZERO
#define __WG_FTZ ".ftz"
#define __WG_FTZ_BUILT_IN(name) name##_ftz_f
#define __WG_FLUSHED(value) __nvvm_add_rn_ftz_f(value, -0.0f)
#define __nvvm_sin_approx_f __nvvm_sin_approx_ftz_f
#define __nvvm_cos_approx_f __nvvm_cos_approx_ftz_f
#define __nvvm_div_approx_f __nvvm_div_approx_ftz_f
#define __nvvm_ex2_approx_f __nvvm_ex2_approx_ftz_f
#define __nvvm_lg2_approx_f __nvvm_lg2_approx_ftz_f
#define __nvvm_rsqrt_approx_f __nvvm_rsqrt_approx_ftz_f
#define __nvvm_saturate_f __nvvm_saturate_ftz_f
#define __nvvm_d2f_rn __nvvm_d2f_rn_ftz
#define __nvvm_d2f_rz __nvvm_d2f_rz_ftz
#define __nvvm_d2f_rm __nvvm_d2f_rm_ftz
#define __nvvm_d2f_rp __nvvm_d2f_rp_ftz
#else
#define __WG_FTZ ""
#define __WG_FTZ_BUILT_IN(name) name##_f
#define __WG_FLUSHED(value) (value)
#endif
