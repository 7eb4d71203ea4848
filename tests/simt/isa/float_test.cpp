#include "tests/simt/isa/cases.h"

namespace warpglass::testing {
namespace {

constexpr float kLargest = std::numeric_limits<float>::max();
constexpr float kSubnormal = 0x1p-140F;

}  // namespace

BOOST_AUTO_TEST_CASE(arithmetic_obeys_its_rounding_mode) {
  check_cases({
      {"add.rp.f32", {1.0F, 0x1p-30F}, 0x3F800001},
      {"add.rm.f32", {1.0F, 0x1p-30F}, 0x3F800000},
      {"add.rn.f32", {1.0F, 0x1p-24F}, 1.0F},
      {"add.f32", {0x1.000002p0F, 0x1p-24F}, 0x1.000004p0F},
      {"sub.rz.f32", {-1.0F, -0x1p-30F}, -0x1.fffffep-1F},
      {"sub.rm.f32", {1.0F, 1.0F}, -0.0F},
      {"mul.rz.f32", {kLargest, 2.0F}, kLargest},
      {"mul.rn.f32", {kLargest, 2.0F}, kInf},
      {"mul.rp.f32", {kSubnormal, kSubnormal}, 0x1p-149F},
      {"fma.rn.f32", {0x1.000002p0F, 0x1.000002p0F, -0x1.000004p0F}, 0x1p-46F},
      {"fma.rp.f32", {1.0F, 1.0F, kSubnormal}, 0x1.000002p0F},
      {"fma.rm.f64", {1.0, -1.0, -0x1p-200}, -0x1.0000000000001p0},
      {"div.rn.f32", {1.0F, 3.0F}, 0x3EAAAAAB},
      {"div.rz.f32", {1.0F, 3.0F}, 0x3EAAAAAA},
      {"div.rp.f64", {1.0, 3.0}, 0x3FD5555555555556ULL},
      {"rcp.rm.f32", {3.0F}, 0x3EAAAAAA},
      {"sqrt.rn.f32", {2.0F}, 0x3FB504F3},
      {"sqrt.rp.f32", {2.0F}, 0x3FB504F4},
      {"sqrt.rz.f64", {2.0}, 0x3FF6A09E667F3BCCULL},
      {"add.rp.f32 %f1, $1, $2; add.f32 $0, %f1, $2;", {1.0F, 0x1p-30F}, 0x3F800001},
  });
}

BOOST_AUTO_TEST_CASE(subnormals_flush_and_results_saturate_on_request) {
  check_cases({
      {"add.f32", {kSubnormal, kSubnormal}, 0x1p-139F},
      {"add.ftz.f32", {-kSubnormal, -kSubnormal}, -0.0F},
      {"mul.ftz.f32", {0x1p-100F, -0x1p-30F}, -0.0F},
      {"mul.ftz.f32", {kSubnormal, 0x1p100F}, 0.0F},
      // These lie just below the least normal number, and would round up to it.
      {"mul.ftz.f32", {0x1.fffffep-2F, -0x1p-125F}, -0.0F},
      {"mul.ftz.f32 $1, $1, $2; mov.b32 $0, $1;", {0x1.fffffep-2F, 0x1p-125F}, 0.0F},
      {"mul.ftz.f32 $1, $1, $2; mov.b32 $0, $1;", {0.5F, 0x1p-125F}, 0x1p-126F},
      {"mul.f32", {0x1.fffffep-2F, 0x1p-125F}, 0x1p-126F},
      {"div.rp.ftz.f32", {1.0F, 0x1.000002p126F}, 0.0F},
      {"rcp.rp.ftz.f32", {0x1.000002p126F}, 0.0F},
      {"rcp.approx.ftz.f64", {0x1.80000ffffffffp1}, 0x1.55555p-2},
      {"abs.ftz.f32", {-kSubnormal}, 0.0F},
      {"setp.eq.ftz.f32", {kSubnormal, 0.0F}, true},
      {"rcp.approx.ftz.f32", {kSubnormal}, kInf},
      {"rcp.approx.ftz.f64", {-0x1p-1023}, -kInf64},
      {"rsqrt.approx.ftz.f64", {0x1p-1030}, kInf64},
      {"ex2.approx.ftz.f32", {-130.0F}, 0.0F},
      {"add.sat.f32", {0.75F, 0.75F}, 1.0F},
      {"mul.sat.f32", {-1.0F, 0.5F}, 0.0F},
      {"fma.rn.sat.f32", {kInf, 0.0F, 1.0F}, 0.0F},
      {"cvt.sat.f32.f32", {kNan}, 0.0F},
      {"cvt.sat.f64.f64", {7.0}, 1.0},
      {"st.global.f32 [%in+64], 0.0; red.global.add.f32 [%in+64], $1; ld.global.f32 $0, [%in+64];", {kSubnormal}, 0.0F},
      {".shared .f32 s[64]; mov.u32 %r1, s; mad.lo.u32 %r1, %t, 4, %r1; st.shared.f32 [%r1], $1;"
       "red.shared.add.f32 [%r1], $1; ld.shared.f32 $0, [%r1];",
       {kSubnormal},
       0x1p-139F},
  });
}

BOOST_AUTO_TEST_CASE(nan_infinity_and_signed_zero) {
  check_cases({
      {"sub.f32", {kInf, kInf}, 0x7FFFFFFF},
      {"div.rn.f32", {-1.0F, 0.0F}, -kInf},
      {"div.rn.f64", {0.0, 0.0}, kNan64},
      {"div.approx.f32", {1.0F, 0x1p127F}, 0.0F},
      {"div.approx.f32", {kInf, 0x1p127F}, kNan},
      {"div.full.f32", {0x1p127F, 0x1p127F}, 1.0F},
      {"sqrt.rn.f32", {-0.0F}, -0.0F},
      {"sqrt.approx.f32", {-1.0F}, kNan},
      {"rsqrt.approx.f32", {-0.0F}, -kInf},
      {"lg2.approx.f32", {0.0F}, -kInf},
      {"sin.approx.f32", {kInf}, kNan},
      {"tanh.approx.f32", {-kInf}, -1.0F},
      {"neg.f32", {0.0F}, -0.0F},
      {"copysign.f32", {-0.0F, 2.0F}, -2.0F},
      {"copysign.f32", {-1.0F, 0x7FC00000}, 0xFFC00000U},
      {"copysign.f64", {1.0, 0xFFF0000000000001ULL}, 0x7FF0000000000001ULL},
      {"min.f32", {kNan, 1.0F}, 1.0F},
      {"max.f32", {1.0F, kNan}, 1.0F},
      {"max.f64", {kNan64, kNan64}, kNan64},
      {"min.f32", {0.0F, -0.0F}, -0.0F},
      {"max.f64", {-0.0, 0.0}, 0.0},
      {"min.NaN.f32", {1.0F, kNan}, kNan},
      {"setp.ne.f32", {kNan, 1.0F}, false},
      {"setp.neu.f32", {kNan, kNan}, true},
      {"setp.equ.f64", {kNan64, 1.0}, true},
      {"setp.ge.f32", {kNan, 1.0F}, false},
      {"setp.geu.f32", {0.0F, 1.0F}, false},
      {"setp.ltu.f32", {1.0F, kNan}, true},
      {"setp.eq.f32", {0.0F, -0.0F}, true},
      {"setp.num.f32", {kInf, 1.0F}, true},
      {"setp.nan.f64", {1.0, kNan64}, true},
      {"testp.normal.f32", {0.0F}, true},
      {"testp.subnormal.f32", {kSubnormal}, true},
      {"testp.finite.f64", {kNan64}, false},
  });
}

BOOST_AUTO_TEST_CASE(conversions_round_and_saturate) {
  check_cases({
      {"cvt.rz.f32.u32", {16777219}, 16777218.0F},
      {"cvt.rn.f32.u32", {16777219}, 16777220.0F},
      {"cvt.rn.f32.u32", {-1}, 0x1p32F},
      {"cvt.rm.f32.s32", {-16777217}, -16777218.0F},
      {"cvt.rz.f32.u64", {~0ULL}, 0x1.fffffep63F},
      {"cvt.rp.f64.u64", {(1ULL << 63) + 1}, 0x1.0000000000001p63},
      {"cvt.rm.f64.u64", {0ULL}, 0.0},
      {"cvt.rm.f64.u32", {0}, 0.0},
      {"cvt.rn.f32.s8", {b16(0x180)}, -128.0F},
      {"cvt.rz.f32.f64", {1e300}, kLargest},
      {"cvt.rp.f32.f64", {0x1.0000000000001p0}, 0x1.000002p0F},
      {"cvt.rn.ftz.f32.f64", {0x1p-140}, 0.0F},
      {"cvt.ftz.f64.f32", {kSubnormal}, 0.0},
      {"cvt.rni.s32.f32", {2.5F}, 2},
      {"cvt.rni.s32.f32", {-3.5F}, -4},
      {"cvt.rmi.s32.f32", {-kSubnormal}, -1},
      {"cvt.rmi.ftz.s32.f32", {-kSubnormal}, 0},
      {"cvt.rpi.s64.f64", {0x1p40 + 0.25}, (1LL << 40) + 1},
      {"cvt.rzi.s32.f32", {0x1p31F}, kMax},
      {"cvt.rzi.s32.f32", {-kInf}, kMin},
      {"cvt.rzi.s32.f64", {2147483647.9}, kMax},
      {"cvt.rzi.u32.f32", {-1.0F}, 0},
      {"cvt.rzi.u32.f32", {0x1.fffffep31F}, 0xFFFFFF00U},
      {"cvt.rzi.u64.f32", {0x1p64F}, ~0ULL},
      {"cvt.rzi.s64.f64", {0x1p63}, kMax64},
      {"cvt.rni.sat.u8.f32", {255.5F}, 255},
      {"cvt.rzi.s16.f32", {-1e9F}, -32768},
      {"cvt.rzi.s32.f32", {kNan}, 0},
      {"cvt.rzi.s32.f64", {kNan64}, kMin},
      {"cvt.rzi.u64.f32", {kNan}, 1ULL << 63},
      {"cvt.rni.f32.f32", {-0.5F}, -0.0F},
      {"cvt.rpi.f64.f64", {-1.5}, -1.0},
      {"cvt.rna.tf32.f32", {0x1.002p0F}, 0x1.004p0F},
      {"cvt.rna.tf32.f32", {-0x1.001ffep0F}, -1.0F},
      {"cvt.rna.tf32.f32", {kInf}, kInf},
      {"cvt.rna.tf32.f32", {0x7F800001}, kNan},
      {"add.f32 $0, $1, 0.1;", {0.0F}, 0.1F},
      {"add.f64 $0, $1, 0d3FF0000000000001;", {0.0}, 0x1.0000000000001p0},
  });
}

// Exact values, the special cases of the C standard, and well-known constants.
BOOST_AUTO_TEST_CASE(math_functions_and_their_special_values) {
  check_cases({
      {"__wg_expf", {1.0F}, within(1, 2.718281828F)},
      {"__wg_exp", {-kInf64}, 0.0},
      {"__wg_expf", {89.0F}, kInf},
      {"__wg_exp10f", {3.0F}, 1000.0F},
      {"__wg_expm1", {1e-20}, 1e-20},
      {"__wg_logf", {-1.0F}, kNan},
      {"__wg_log2", {0x1p-1074}, -1074.0},
      {"__wg_log1pf", {-1.0F}, -kInf},
      {"__wg_sin", {1e22}, within(2, -0.8522008497671888)},
      {"__wg_sinpif", {-3.0F}, -0.0F},
      {"__wg_sinpi", {2.5}, 1.0},
      {"__wg_cospi", {1.5}, 0.0},
      {"__wg_cospif", {0x1p30F}, 1.0F},
      {"__wg_acos", {-1.0}, 3.141592653589793},
      {"__wg_atan2f", {-0.0F, -1.0F}, -3.14159265F},
      {"__wg_powf", {-2.0F, 3.0F}, -8.0F},
      {"__wg_pow", {-2.0, 0.5}, kNan64},
      {"__wg_pow", {kNan64, 0.0}, 1.0},
      {"__wg_cbrt", {-27.0}, within(1, -3.0)},
      {"__wg_rcbrtf", {0.0F}, kInf},
      {"__wg_hypotf", {0x3p100F, 0x4p100F}, 0x5p100F},
      {"__wg_fmodf", {-7.0F, 2.0F}, -1.0F},
      {"__wg_remainder", {7.0, 2.0}, -1.0},
      {"__wg_erff", {1.0F}, within(2, 0.8427007929F)},
      {"__wg_erfinvf", {0.5F}, within(2, 0.4769362762F)},
      {"__wg_erfinv", {-1.0}, -kInf64},
      {"__wg_erfinv", {2.0}, kNan64},
      {"__wg_erfcinv", {0.0}, kInf64},
      {"__wg_erfcxf", {1.0F}, within(2, 0.4275835762F)},
      {"__wg_erfcx", {kInf64}, 0.0},
      {"__wg_normcdff", {1.0F}, within(2, 0.8413447461F)},
      {"__wg_normcdfinvf", {0.975F}, within(4, 1.959964F)},
      {"__wg_tgamma", {6.0}, within(2, 120.0)},
      {"__wg_lgammaf", {0.0F}, kInf},
      {"__wg_lgamma", {-2.5}, within(1, -0.056243716497674054)},  // log(8 sqrt(pi) / 15)
      {"__wg_cbrt", {0x1p-1074}, 0x1p-358},
      {"__wg_cbrt", {0x1Bp1017}, 0x3p339},
      {"__wg_hypot", {0x5p1019, -0xCp1019}, 0xDp1019},
      {"__wg_hypot", {0x3p-1074, 0x4p-1074}, 0x5p-1074},
      {"__wg_hypot", {kNan64, -kInf64}, kInf64},
      {"__wg_exp2", {-1074.0}, 0x1p-1074},
      {"__wg_erf", {-0.0}, -0.0},
      {"__wg_erf", {-kInf64}, -1.0},
      {"__wg_erfc", {kInf64}, 0.0},
      {"__wg_erfc", {-kInf64}, 2.0},
      {"__wg_erfcx", {-kInf64}, kInf64},
      {"__wg_erfcx", {30.0}, within(4, 0.018795888861416751)},
      {"__wg_j0f", {1.0F}, within(2, 0.7651976866F)},
      {"__wg_cyl_bessel_i1f", {-1.0F}, within(2, -0.5651591040F)},
      {"__wg_cyl_bessel_i0", {kNan64}, kNan64},
      {"__wg_jnf", {-1, 1.0F}, kNan},
      {"__wg_ldexpf", {1.0F, -149}, 0x1p-149F},
      {"__wg_ilogb", {kNan64}, kMin},
      {"__wg_nextafterf", {0.0F, -1.0F}, -0x1p-149F},
  });
}

BOOST_AUTO_TEST_CASE(a_double_precision_nan_is_the_same_on_every_host) {
  constexpr unsigned long long kCudartNan = 0xFFF8'0000'0000'0000;  // As in CUDA's math_constants.h.
  constexpr unsigned long long kQuiet = 0x7FF8'0000'0000'0001;
  constexpr unsigned long long kSignalling = 0x7FF0'0000'0000'0002;
  check_cases({
      {"sub.f64", {kInf64, kInf64}, kCudartNan},
      {"sqrt.rn.f64", {-1.0}, kCudartNan},
      {"__wg_log", {-1.0}, kCudartNan},
      {"add.f64", {kQuiet, kSignalling}, kQuiet},
      {"mul.rz.f64", {kSignalling, kQuiet}, 0x7FF8'0000'0000'0002ULL},
      {"fma.rn.f64", {0.0, kInf64, kQuiet}, kQuiet},
  });
}

}  // namespace warpglass::testing
