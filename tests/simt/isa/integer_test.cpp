#include "tests/simt/isa/cases.h"

namespace warpglass::testing {

BOOST_AUTO_TEST_CASE(integers_wrap_unless_they_saturate) {
  check_cases({
      {"add.s32", {kMax, 1}, kMin},
      {"add.s16", {b16(0x7FFF), b16(1)}, b16(0x8000)},
      {"add.u64", {1ULL << 63, (1ULL << 63) + 5}, 5ULL},
      {"add.u64", {0xFFFFFFFFULL, 1ULL}, 1ULL << 32},
      {"sub.u64", {1ULL << 32, 1ULL}, 0xFFFFFFFFULL},
      {"add.sat.s32", {kMax, 1}, kMax},
      {"sub.sat.s32", {kMin, 1}, kMin},
      {"neg.s32", {kMin}, kMin},
      {"abs.s32", {kMin}, kMin},
      {"abs.s16", {b16(-3)}, b16(3)},
      {"abs.s64", {-(1LL << 40)}, 1LL << 40},
      {"min.u32", {-1, 1}, 1},
      {"min.s32", {-1, 1}, -1},
      {"max.s16", {b16(-1), b16(1)}, b16(1)},
      {"max.u64", {1ULL << 32, 0xFFFFFFFFULL}, 1ULL << 32},
      {"sad.s32", {-3, 4, 10}, 17},
      {"sad.u32", {-1, 0, 2}, 1},
  });
}

BOOST_AUTO_TEST_CASE(products_give_their_low_high_or_whole_bits) {
  check_cases({
      {"mul.lo.u16", {b16(0xFFFF), b16(0xFFFF)}, b16(1)},
      {"mul.hi.u32", {-1, -1}, 0xFFFFFFFEU},
      {"mul.hi.s32", {-1, -1}, 0},
      {"mul.hi.s32", {kMin, 2}, -1},
      {"mul.hi.s16", {b16(-0x8000), b16(-0x8000)}, b16(0x4000)},
      {"mul.hi.u64", {~0ULL, ~0ULL}, ~1ULL},
      {"mul.hi.s64", {kMin64, 4LL}, -2LL},
      {"mul.wide.s16", {b16(-2), b16(3)}, -6},
      {"mul.wide.u16", {b16(0xFFFF), b16(0xFFFF)}, 0xFFFE0001U},
      {"mul.wide.s32", {kMin, kMin}, 1LL << 62},
      {"mul.wide.u32", {-1, -1}, 0xFFFFFFFE00000001ULL},
      {"mad.wide.s32", {-2, 3, 1LL << 32}, 0xFFFFFFFALL},
      {"mad.lo.s64", {1LL << 32, 1LL << 32, 7LL}, 7LL},
      {"mad.hi.u32", {-1, -1, 3}, 1},
      {"mad.hi.sat.s32", {kMax, kMax, kMax}, kMax},
      {"mul24.lo.s32", {0x01FFFFFF, 5}, -5},
      {"mul24.hi.u32", {0xFFFFFF, 0xFFFFFF}, 0xFFFFFE00U},
      {"mad24.lo.u32", {0x01000002, 3, 4}, 10},
      {"mad24.hi.sat.s32", {0x7FFFFF, 0x7FFFFF, kMax}, kMax},
      {"dp4a.u32.u32", {0xFF020304U, 0xFF010101U, 1}, 255 * 255 + 10},
      {"dp4a.s32.s32", {0xFF020304U, 0x80010101U, 1}, 128 + 10},
      {"dp4a.u32.s32", {0xFF000000U, 0xFF000000U, 0}, -255},
      {"dp2a.lo.s32.s32", {0xFFFF0002U, 0x09090304, 100}, 105},
      {"dp2a.hi.u32.u32", {0xFFFF0002U, 0x02030909, 0}, 2 * 65535 + 6},
      {"vabsdiff4.u32.u32.u32.add", {0xFF000501U, 0x00010203, 1}, 255 + 1 + 3 + 2 + 1},
      {"vabsdiff4.s32.s32.s32", {0xFF000501U, 0x00010203, 0}, 0x01010302},
  });
}

// PTX leaves a division by zero to the machine. It must not trap, and here it gives all ones.
BOOST_AUTO_TEST_CASE(division_truncates_and_never_traps) {
  check_cases({
      {"div.s32", {-7, 2}, -3},
      {"rem.s32", {-7, 2}, -1},
      {"rem.s32", {7, -2}, 1},
      {"div.u32", {-1, 1}, -1},
      {"div.u32", {-2, -1}, 0},
      {"rem.u32", {-1, 10}, 5},
      {"div.s32", {kMin, -1}, kMin},
      {"rem.s32", {kMin, -1}, 0},
      {"div.s16", {b16(-0x8000), b16(-1)}, b16(-0x8000)},
      {"div.s64", {kMin64, -1LL}, kMin64},
      {"rem.s64", {kMin64, -1LL}, 0LL},
      {"div.u64", {~0ULL, 3ULL}, 0x5555555555555555ULL},
      {"div.s32", {5, 0}, -1},
      {"rem.u32", {5, 0}, -1},
      {"div.u64", {5ULL, 0ULL}, ~0ULL},
      {"rem.s64", {5LL, 0LL}, -1LL},
  });
}

BOOST_AUTO_TEST_CASE(a_carry_passes_from_one_instruction_to_the_next) {
  check_cases({
      {"add.cc.u32 %r1, $1, $2; addc.u32 $0, 10, 20;", {-1, 1}, 31},
      {"add.cc.u32 %r1, $1, $2; addc.u32 $0, 10, 20;", {-2, 1}, 30},
      {"add.cc.u32 %r1, $1, 1; addc.cc.u32 %r2, $1, $1; addc.u32 $0, %r2, 0;", {-1}, 0},
      {"add.cc.u32 %r1, $1, 1; addc.u32 %r2, 0, 0; addc.u32 $0, %r2, 0;", {-1}, 2},
      {"sub.cc.u32 %r1, $1, $2; subc.u32 $0, 10, 3;", {1, 2}, 6},
      {"sub.cc.u32 %r1, $1, $2; subc.u32 $0, 10, 3;", {2, 2}, 7},
      {"sub.cc.u32 %r1, $1, 1; subc.cc.u32 %r2, $1, $1; subc.u32 $0, 5, 0;", {0}, 4},
      // One flag serves both: a subtraction sets it unless it borrows.
      {"sub.cc.u32 %r1, $1, $2; addc.u32 $0, 0, 0;", {1, 2}, 0},
      {"sub.cc.u32 %r1, $1, $2; addc.u32 $0, 0, 0;", {2, 2}, 1},
      {"add.cc.u32 %r1, $1, $2; subc.u32 $0, 10, 3;", {1, 2}, 6},
      {"add.cc.u32 %r1, $1, $2; subc.u32 $0, 10, 3;", {-1, 2}, 7},
      {"add.cc.u64 %rd1, $1, $1; addc.u64 $0, %rd1, 0;", {~0ULL}, ~0ULL},
      {"mad.lo.cc.u32 %r1, $1, $1, $1; madc.hi.u32 %r2, $1, $1, 0; mov.b64 $0, {%r1, %r2};", {-1}, 0xFFFFFFFFULL << 32},
      {"add.cc.u32 %r1, $1, 1; @$2 add.cc.u32 %r1, 0, 0; addc.u32 $0, 0, 0;", {-1, false}, 1},
  });
}

BOOST_AUTO_TEST_CASE(shifts_clamp_at_the_width) {
  check_cases({
      {"shl.b32", {1, 31}, kMin},
      {"shl.b32", {1, 32}, 0},
      {"shl.b32", {1, 257}, 0},
      {"shl.b16", {b16(1), 16}, b16(0)},
      {"shl.b64", {1ULL, 63}, kMin64},
      {"shl.b64", {1ULL, 64}, 0ULL},
      {"shl.b64 %rd1, $1, $2; cvt.u32.u64 $0, %rd1;", {1ULL, 33}, 0},
      {"shr.u32", {-1, 32}, 0},
      {"shr.b32", {kMin, 31}, 1},
      {"shr.s32", {kMin, 32}, -1},
      {"shr.s32", {kMax, -1}, 0},
      {"shr.s16", {b16(0x8000), 100}, b16(-1)},
      {"shr.u16", {b16(0x8000), 15}, b16(1)},
      {"shr.s64", {kMin64, 64}, -1LL},
      {"shr.u64", {~0ULL, 64}, 0ULL},
      {"shf.l.wrap.b32", {0x12345678, 0x12345678, 24}, 0x78123456},
      {"shf.l.wrap.b32", {1, 2, 32}, 2},
      {"shf.l.clamp.b32", {1, 2, 40}, 1},
      {"shf.r.wrap.b32", {0x10, 0x3, 36}, 0x30000001},
      {"shf.r.clamp.b32", {1, 2, 40}, 2},
      {"vshr.u32.u32.u32.clamp.add", {64, 3, 1}, 9},
      {"vshl.u32.u32.u32.clamp.add", {64, 33, 1}, 1},
  });
}

BOOST_AUTO_TEST_CASE(bit_fields_end_at_the_top_of_the_word) {
  check_cases({
      {"bfe.u32", {-1, 32, 4}, 0},
      {"bfe.u32", {0xABCD1234U, 28, 8}, 0xA},
      {"bfe.u32", {0xABCD1234U, 0x104, 0x108}, 0x23},
      {"bfe.s32", {0xF0, 4, 4}, -1},
      {"bfe.s32", {-1, 4, 0}, 0},
      {"bfe.s32", {kMin, 40, 4}, -1},
      {"bfe.s32", {kMin, 28, 8}, -8},
      {"bfe.s64", {0x80LL << 32, 32, 8}, -128LL},
      // Only the 32-bit forms cut a position or a length to its low byte.
      {"bfe.u32", {-1, 0, 256}, 0},
      {"bfe.u64", {~0ULL, 4, 256}, ~0ULL >> 4},
      {"bfe.s64", {kMin64, 256, 1}, -1LL},
      {"bfi.b64", {~0ULL, 0ULL, 4, 256}, ~0ULL << 4},
      {"bfi.b64", {~0ULL, 5ULL, 256, 8}, 5ULL},
      {"bfi.b32", {0xFF, 0, 28, 8}, 0xF0000000U},
      {"bfi.b32", {0xFF, 5, 32, 8}, 5},
      {"bfi.b32", {0xFF, 5, 0, 0}, 5},
      {"bfi.b64", {0ULL, ~0ULL, 28, 8}, 0xFFFFFFF00FFFFFFFULL},
      {"bmsk.wrap.b32", {1, 2}, 6},
      {"bmsk.wrap.b32", {33, 32}, 0},
      {"bmsk.clamp.b32", {4, 32}, 0xFFFFFFF0U},
      {"bmsk.clamp.b32", {32, 1}, 0},
      {"szext.wrap.u32", {-1, 0}, 0},
      {"szext.wrap.s32", {0x80, 40}, -128},
      {"szext.clamp.s32", {0x80, 256}, 0x80},
      {"szext.clamp.u32", {-1, 5}, 31},
  });
}

BOOST_AUTO_TEST_CASE(bits_are_counted_found_and_moved) {
  check_cases({
      {"popc.b64", {~0ULL}, 64},
      {"clz.b32", {0}, 32},
      {"clz.b64", {1ULL}, 63},
      {"brev.b32", {0x80000003U}, 0xC0000001U},
      {"brev.b64", {2ULL}, 1ULL << 62},
      {"bfind.u32", {0}, -1},
      {"bfind.s32", {-1}, -1},
      {"bfind.s32", {-5}, 2},
      {"bfind.shiftamt.u64", {1ULL << 40}, 23},
      {"bfind.shiftamt.u32", {0}, -1},
      {"fns.b32", {0xAAAAAAAAU, 3, 1}, 3},
      {"fns.b32", {0xAAAAAAAAU, 2, -1}, 1},
      {"fns.b32", {0xAAAAAAAAU, 2, 0}, -1},
      {"fns.b32", {0xAAAAAAAAU, 0, 17}, -1},
      {"cnot.b32", {7}, 0},
      {"not.b64", {1ULL}, ~1ULL},
      {"lop3.b32 $0, $1, $2, $3, 0x1A;", {0xF0, 0xCC, 0xAA}, 0x1A},
      {"prmt.b32", {0x33221100, 0x77665544, 0x7531}, 0x77553311},
      {"prmt.b32", {0x00007F80, 0, 0x9810}, 0x00FF7F80},
      {"prmt.b32.f4e", {0x33221100, 0x77665544, 1}, 0x44332211},
      {"prmt.b32.b4e", {0x33221100, 0x77665544, 1}, 0x66770011},
      {"prmt.b32.rc8", {0x33221100, 0x77665544, 6}, 0x22222222},
      {"prmt.b32.ecl", {0x33221100, 0x77665544, 1}, 0x33221111},
      {"prmt.b32.ecr", {0x33221100, 0x77665544, 2}, 0x22221100},
      {"prmt.b32.rc16", {0x33221100, 0x77665544, 1}, 0x33223322},
      {"mov.b32 $0, {$1, $2};", {b16(0x8001), b16(0x8002)}, 0x80028001U},
      {"mov.b64 {_, $0}, $1;", {0x1122334455667788ULL}, 0x11223344},
      {"mov.b64 {%h1, %h2, %h3, %h4}, $1; mov.b64 $0, {%h4, %h3, %h2, %h1};",
       {0x1122334455667788ULL},
       0x7788556633441122ULL},
  });
}

BOOST_AUTO_TEST_CASE(integers_extend_by_the_sign_of_their_source) {
  check_cases({
      {"cvt.u64.s32", {-1}, ~0ULL},
      {"cvt.s64.u32", {-1}, 0xFFFFFFFFLL},
      {"cvt.s32.s8", {0x180}, -128},
      {"cvt.u32.u8", {b16(0x1FF)}, 255},
      {"cvt.s64.s16", {b16(-2)}, -2LL},
      {"cvt.s8.s32", {0x180}, -128},
      {"cvt.u16.s8", {0x80}, 0xFF80},
      {"cvt.s16.u64", {0x18000ULL}, -0x8000LL},
      {"cvt.sat.u8.s32", {-5}, 0},
      {"cvt.sat.s8.u32", {-5}, 127},
      {"cvt.sat.s32.s64", {kMin64}, kMin},
      {"cvt.sat.u32.s64", {1LL << 32}, -1},
  });
}

BOOST_AUTO_TEST_CASE(comparisons_and_selections) {
  check_cases({
      {"setp.lt.s32", {-1, 0}, true},
      {"setp.lo.u32", {-1, 0}, false},
      {"setp.ge.s16", {b16(0x8000), b16(0)}, false},
      {"setp.gt.u64", {1ULL << 32, 0xFFFFFFFFULL}, true},
      {"setp.eq.b64", {1ULL << 32, 0ULL}, false},
      {"setp.eq.and.s32 $0, $1, $1, !$2;", {1, true}, false},
      {"setp.eq.xor.s32 %p1|$0, $1, $1, $2;", {1, true}, true},
      {"setp.eq.or.s32 $2|$0, $1, $1, $2;", {1, false}, false},
      {"set.lt.u32.s32", {-1, 0}, -1},
      {"set.lt.f32.u32", {0, 1}, 1.0F},
      {"set.ne.and.s32.s64", {1LL, 2LL, false}, 0},
      {"selp.b32 $0, $1, $2, !$3;", {1, 2, false}, 1},
      {"selp.b64", {1ULL << 40, 2ULL, true}, 1ULL << 40},
      {"slct.b32.s32", {1, 2, 0}, 1},
      {"slct.b32.f32", {1, 2, -0.0F}, 1},
      {"slct.b32.f32", {1, 2, kNan}, 2},
      {"slct.ftz.b32.f32", {1, 2, -1e-40F}, 1},
      {"xor.pred", {true, true}, false},
      {"not.pred", {false}, true},
  });
}

}  // namespace warpglass::testing
