// In half precision 0x3C00 is 1, 0x7BFF is 65504 and 0x0001 is 2^-24. In bfloat16 0x3F80 is 1.
#include <random>

#include "simt/cuda/include/cuda_bf16.h"
#include "tests/simt/isa/cases.h"
#include "tests/simt/isa/kernels.h"
#include "tests/simt/isa/narrow_intrinsics.h"

namespace warpglass::testing {

BOOST_AUTO_TEST_CASE(conversions_to_16_bits_round_once) {
  check_cases({
      {"cvt.rn.f16.f32", {0x1.002p0F}, b16(0x3C00)},
      {"cvt.rn.f16.f32", {0x1.006p0F}, b16(0x3C02)},
      {"cvt.rn.f16.f64", {0x1.0020000001p0}, b16(0x3C01)},
      {"cvt.rp.f16.f32", {0x1.000002p0F}, b16(0x3C01)},
      {"cvt.rm.f16.f32", {-0x1.000002p0F}, b16(0xBC01)},
      {"cvt.rp.ftz.f16.f32", {0x1p-149F}, b16(0x0001)},
      {"cvt.rp.ftz.bf16.f32", {0x1p-149F}, b16(0)},
      {"cvt.rz.f16.f32", {-0x1.ffffp0F}, b16(0xBFFF)},
      {"cvt.rn.f16.f32", {65519.0F}, b16(0x7BFF)},
      {"cvt.rn.f16.f32", {65520.0F}, b16(0x7C00)},
      {"cvt.rz.f16.f32", {1e10F}, b16(0x7BFF)},
      {"cvt.rp.f16.f32", {-1e10F}, b16(0xFBFF)},
      {"cvt.rz.f16.f32", {-kInf}, b16(0xFC00)},
      {"cvt.rn.f16.f32", {kNan}, b16(0x7FFF)},
      {"cvt.rn.f16.f32", {0x1p-25F}, b16(0)},
      {"cvt.rn.f16.f32", {0x1.000002p-25F}, b16(1)},
      {"cvt.rn.f16.f32", {0x1.ffcp-15F}, b16(0x0400)},
      {"cvt.rp.f16.f32", {1e-40F}, b16(1)},
      {"cvt.rm.f16.f32", {-0.0F}, b16(0x8000)},
      {"cvt.rn.sat.f16.f32", {3.0F}, b16(0x3C00)},
      {"cvt.rn.relu.f16.f32", {-3.0F}, b16(0)},
      {"cvt.rn.satfinite.f16.f32", {-kInf}, b16(0xFBFF)},
      {"cvt.rn.f16x2.f32", {1.0F, -2.0F}, 0x3C00C000},
      {"cvt.rn.f16.s32", {2049}, b16(0x6800)},
      {"cvt.rp.f16.u16", {b16(2049)}, b16(0x6801)},
      {"cvt.rn.bf16.f32", {0x1.01p0F}, b16(0x3F80)},
      {"cvt.rn.bf16.f32", {0x1.03p0F}, b16(0x3F82)},
      {"cvt.rn.bf16.f32", {std::numeric_limits<float>::max()}, b16(0x7F80)},
      {"cvt.rn.bf16.f32", {0x1p-133F}, b16(1)},
      {"cvt.rz.bf16x2.f32", {0x1.ffffp0F, 1.0F}, 0x3FFF3F80},
      {"cvt.rn.bf16.s64", {(1LL << 62) + (1LL << 54) + 1}, b16(0x5E81)},
      {"cvt.rn.bf16.f16", {b16(0x3C04)}, b16(0x3F80)},
  });
}

BOOST_AUTO_TEST_CASE(conversions_from_16_bits) {
  check_cases({
      {"cvt.f32.f16", {b16(0x8001)}, -0x1p-24F},
      {"cvt.f32.f16", {b16(0x7BFF)}, 65504.0F},
      {"cvt.f32.f16", {b16(0xFC00)}, -kInf},
      {"cvt.f32.f16", {b16(0x7C01)}, kNan},
      {"cvt.f32.f16", {0xFFFF3C00U}, 1.0F},
      {"cvt.f64.f16", {b16(0x03FF)}, 0x3FFp-24},
      {"cvt.f32.bf16", {b16(0xC049)}, -3.140625F},
      {"cvt.rni.s32.f16", {b16(0x4100)}, 2},
      {"cvt.rzi.s16.f16", {b16(0x7BFF)}, b16(0x7FFF)},
      {"cvt.rzi.u32.f16", {b16(0x7FFF)}, 0},
      {"cvt.rmi.s64.bf16", {b16(0x8001)}, -1LL},
      {"cvt.rpi.f16.f16", {b16(0x3C01)}, b16(0x4000)},
  });
}

BOOST_AUTO_TEST_CASE(arithmetic_in_16_bits) {
  check_cases({
      {"add.f16", {b16(0x6800), b16(0x3C00)}, b16(0x6800)},
      {"add.rn.f16", {b16(0x7BFF), b16(0x7BFF)}, b16(0x7C00)},
      {"add.f16", {b16(1), b16(1)}, b16(2)},
      {"add.ftz.f16", {b16(0x8001), b16(0x8001)}, b16(0x8000)},
      {"add.sat.f16x2", {0x3C00BC00, 0x3C000000}, 0x3C000000},
      {"sub.f16x2", {0x7C004000, 0x7C003C00}, 0x7FFF3C00},
      {"mul.bf16x2", {0x4000C040, 0x40404040}, 0x40C0C110},
      {"fma.rn.f16", {b16(0x3C01), b16(0x3C01), b16(0xBC02)}, b16(0x0010)},
      {"fma.rn.relu.f16x2", {0x3C00BC00, 0x40004000, 0}, 0x40000000},
      // 1.5 x (1 + 3/128) is a tie that would go down to even; 2^-100 decides it.
      {"fma.rn.bf16", {b16(0x3FC0), b16(0x3F83), b16(0)}, b16(0x3FC4)},
      {"fma.rn.bf16", {b16(0x3FC0), b16(0x3F83), b16(0x0D80)}, b16(0x3FC5)},
      {"fma.rz.bf16", {b16(0x3FC0), b16(0x3F83), b16(0x0D80)}, b16(0x3FC4)},
      {"fma.rp.bf16", {b16(0x3F80), b16(0x3F80), b16(0x0D80)}, b16(0x3F81)},
      {"fma.rm.bf16x2", {0x3F803F80, 0x3F803F80, 0xBF808D80U}, 0x80003F7FU},
      {"neg.f16x2", {0x0000BC00}, 0x80003C00U},
      {"abs.bf16", {b16(0xBF80)}, b16(0x3F80)},
      {"min.f16x2", {0x7FFF0000, 0x3C008000}, 0x3C008000},
      {"max.NaN.bf16", {b16(0x7FC0), b16(0x3F80)}, b16(0x7FFF)},
      {"ex2.approx.f16x2", {0x4200FC00}, 0x48000000},
      {"tanh.approx.f16", {b16(0x7C00)}, b16(0x3C00)},
      {"setp.lt.f16", {b16(0xBC00), b16(0x0001)}, true},
      {"setp.neu.bf16", {b16(0x7FFF), b16(0x7FFF)}, true},
      {"setp.gt.f16x2 %p1|$0, $1, $2;", {0x40003C00, 0x3C004000}, true},
      {"setp.gt.f16x2 $0|%p1, $1, $2;", {0x40003C00, 0x3C004000}, false},
      {"set.gt.f16x2.f16x2", {0x40003C00, 0x3C004000}, 0x3C000000},
      {"set.gt.u32.f16x2", {0x40003C00, 0x3C004000}, 0xFFFF0000U},
      {"set.eq.bf16.f32", {1.0F, 1.0F}, b16(0x3F80)},
      {"set.le.or.f16.f16", {b16(0x7FFF), b16(0), true}, b16(0x3C00)},
  });
}

// The host's side of the headers shares no code with the instructions.
BOOST_AUTO_TEST_CASE(the_headers_give_the_same_bits_on_host_and_device) {
  constexpr unsigned kThreads = 4096;
  std::mt19937 random(1);
  std::vector<unsigned> inputs(2 * kThreads);
  std::ranges::generate(inputs, random);
  std::vector<unsigned> expected(kThreads * kNarrowResults);
  for (std::size_t thread = 0; thread < kThreads; ++thread) {
    apply_narrow_intrinsics(inputs[2 * thread], inputs[2 * thread + 1], &expected[thread * kNarrowResults]);
  }
  TestGpu gpu(simt::Mode::Functional);
  const simt::Buffer out = gpu.allocate(expected.size() * sizeof(unsigned));
  gpu.run(isa_kernels(), "narrow_intrinsics", blocks_of(kThreads / 128, 128), {out, gpu.upload(inputs)});
  const auto results = out.to_vector<unsigned>();
  const std::size_t first = std::ranges::mismatch(results, expected).in1 - results.begin();
  BOOST_TEST(first == results.size(), "result " << first % kNarrowResults << " of thread " << first / kNarrowResults);
}

// The device agrees, by the test above.
BOOST_AUTO_TEST_CASE(casts_to_integers_saturate) {
  BOOST_TEST(static_cast<unsigned char>(__half(300.0F)) == 255);
  BOOST_TEST(static_cast<unsigned char>(__half(-1.0F)) == 0);
  BOOST_TEST(static_cast<signed char>(__half(300.0F)) == 127);
  BOOST_TEST(static_cast<std::int16_t>(__half(-40000.0F)) == -32768);
  BOOST_TEST(static_cast<int>(__nv_bfloat16(1e20F)) == kMax);
  BOOST_TEST(static_cast<unsigned>(__nv_bfloat16(kNan)) == 0U);
  BOOST_TEST(static_cast<int>(__half(__nv_bfloat16(__half(3.0F)))) == 3);
  BOOST_TEST(static_cast<bool>(__half(0.25F)));
  BOOST_TEST(static_cast<double>(__half(0.25F)) == 0.25);
}

BOOST_AUTO_TEST_CASE(copysign_keeps_the_payload_of_a_nan) {
  TestGpu gpu;
  gpu.run(isa_kernels(), "copy_signs", {}, {gpu.out, gpu.upload(std::vector<unsigned>{0x7FC00123, 0xBF800000})});
  BOOST_TEST(gpu.out.to_vector<unsigned>()[0] == 0xFFC00123);
}

BOOST_AUTO_TEST_CASE(halves_are_shuffled_and_added_atomically) {
  TestGpu gpu;
  gpu.run(isa_kernels(), "sum_halves", blocks_of(2, 64), {gpu.out});
  // Each of four warps adds 32 x 0.5, and 32 x (1, -2).
  const auto bits = gpu.out.to_vector<std::uint16_t>();
  BOOST_TEST(std::vector(bits.begin(), bits.begin() + 4) == (std::vector<std::uint16_t>{0, 0x5400, 0x4300, 0xC380}));
}

}  // namespace warpglass::testing
