#include <boost/test/unit_test.hpp>

#include "tests/simt/ptx/fixture.h"

namespace warpglass::simt::ptx {
namespace {

std::string read_back(std::string_view body) { return show(parse_kernel(body)); }

std::string evaluate(const std::string& expression) {
  return show(parse_kernel("a " + expression + ";").body.at(0).operands.at(0));
}

}  // namespace

BOOST_AUTO_TEST_SUITE(instructions)

BOOST_AUTO_TEST_CASE(the_sample_resolves_every_name) {
  BOOST_TEST(show(parse(sample_text(), "sample.ptx").functions.at(3)) ==
             "ld.param.u64 r6, [v0]; ld.param.u32 r7, [v1+8]; "
             "ld.global.L1::evict_last.v4.f32 {r2, r3, r4, r5}, [r6-16]; st.shared::cta.f32 [v2+4], r3; "
             "shfl.sync.down.b32 r8|r0, r7, 1, 31, -1; setp.lt.and.s32 r0|r1, r8, 15, !r0; @!r1 bra L4; "
             "st.param.b32 [v3], r8; ld.global.u64 r9, [m4]; call (v4), r9, (v3), prototype; "
             "call.uni (v4), f1, (v3); ld.param.b32 r10, [v4]; brx.idx r10, (L4, L13); mov.u32 r11, %tid.x; ret;");
}

BOOST_AUTO_TEST_CASE(every_form_of_literal) {
  for (const char* literal : {"42", "42U", "0x2a", "0X2AU", "052", "0b101010", "WARP_SZ+10"}) {
    BOOST_TEST(evaluate(literal) == "42");
  }
  for (const char* literal : {"0.5", ".5", "5e-1", "0.05E+1", "0d3FE0000000000000", "1. / 2."}) {
    BOOST_TEST(evaluate(literal) == "0d3FE0000000000000");
  }
  BOOST_TEST(evaluate("0F7FA00001") == "0f7FA00001");  // A signalling NaN keeps its bits.
  BOOST_TEST(evaluate("-0.0") == "0d8000000000000000");
  BOOST_TEST(evaluate("18446744073709551615") == "-1");
  BOOST_TEST(evaluate("0x1e+1") == "31");
}

// The values are those that ptxas 13.0 stores for the same expressions.
BOOST_AUTO_TEST_CASE(constant_expressions) {
  BOOST_TEST(evaluate("1 + 2 * 3 << 1 | 1") == "15");
  BOOST_TEST(evaluate("10 - 3 - 2") == "5");
  BOOST_TEST(evaluate("-7 / 2") == "-3");
  BOOST_TEST(evaluate("-7 % 5") == "4");  // The remainder is unsigned: 2^64 - 7 ends in 9.
  BOOST_TEST(evaluate("-8 >> 1U") == "-4");
  BOOST_TEST(evaluate("(.u64)-8 >> 60") == "15");
  BOOST_TEST(evaluate("~0 >> 63") == "1");
  BOOST_TEST(evaluate("(-8 | 0) >> 1") == "-4");
  BOOST_TEST(evaluate("1 << 65") == "2");
  BOOST_TEST(evaluate("-1 < 1U") == "0");
  BOOST_TEST(evaluate("-1 < 1 && 2 >= 2 && 1.5 != 2.5") == "1");
  BOOST_TEST(evaluate("!3 ? 1 : 0 ? 2 : 6 ^ 5 & 3") == "7");
}

BOOST_AUTO_TEST_CASE(the_smallest_integer_over_minus_one_wraps) {
  BOOST_TEST(evaluate("(1 << 63) / -1") == "-9223372036854775808");
}

BOOST_AUTO_TEST_CASE(operand_forms) {
  BOOST_TEST(read_back(".reg .b64 a; b [ a + 0 ], [a-4+2], [256];") == "b [r0], [r0-2], [256];");
  BOOST_TEST(read_back(".reg .b32 a, b; tex {a, _}|b, [a, {b, 1}];") == "tex {r0, _}|r1, [r0, {r1, 1}];");
  BOOST_TEST(read_back(".shared .v2 .f32 s[9]; .reg .b32 r; a s+4; mov.u32 r, s[2]; ld.u32 r, s[2];") ==
             "a v0+4; mov.u32 r0, v0+16; ld.u32 r0, [v0+16];");
  BOOST_TEST(read_back(".reg .b64 p; call k, (); call p, (1); a (1);") == "call f0, (); call r0, (1); a 1;");
  BOOST_TEST(read_back("wmma.sync\n  .aligned .row;;") == "wmma.sync.aligned.row;");
}

BOOST_AUTO_TEST_CASE(vector_registers_are_several_scalars) {
  BOOST_TEST(read_back(".reg .v2 .f32 %v<3>; a %v2, %v2.y, %v1.r;") == "a {r0, r1}, r1, r2;");
  BOOST_TEST(read_back(".reg .b128 wide; a wide;") == "a {r0, r1};");
}

BOOST_AUTO_TEST_CASE(ranges_of_registers) {
  BOOST_TEST(read_back(".reg .b32 %r<20>, %rd<2>, t<2>; a %r10, %rd1, t1, %r1, %r01;") == "a r0, r1, r2, r3, r3;");
  BOOST_TEST(read_back(".reg .b32 r<1>; bra r1; r1:") == "bra L1;");
}

BOOST_AUTO_TEST_CASE(inner_scopes_shadow_outer_ones) {
  BOOST_TEST(read_back(".reg .b32 t; { a t; .reg .b32 t; b t; } c t;") == "a r0; b r1; c r0;");
  BOOST_TEST(read_back(".reg .b32 %r<9>; a %r1; { .reg .b32 %r<2>; b %r1, %r5; } c %r5;") == "a r0; b r1, r2; c r2;");
  BOOST_TEST(read_back("{ .param .b32 x; a [x]; } { .param .b64 x; b [x]; }") == "a [v0]; b [v1];");
  BOOST_TEST(read_back("L: a; { bra L; bra end; L: } bra L; end:") == "a; bra L3; bra L4; bra L0;");
  BOOST_TEST(read_back(".reg .b32 x; { bra x; x: }") == "bra L1;");
  BOOST_TEST(read_back("bra k; k:") == "bra L1;");
}

BOOST_AUTO_TEST_CASE(names_may_be_used_before_they_are_declared) {
  BOOST_TEST(show(parse(".entry k { call f; a x+4; } .func f {} .global .u64 x;", "t").functions.at(0)) ==
             "call f1; a m0+4;");
  BOOST_TEST(read_back("t: .branchtargets c<2>; c1: brx t; c0:") == "brx (L1, L0);");
}

BOOST_AUTO_TEST_CASE(functions_may_pass_registers) {
  const Function f = parse(".func (.reg .f32 y) f(.reg .s32 x) { a y, x; }", "t").functions.at(0);
  BOOST_TEST(show(f.results.at(0)) + show(f.parameters.at(0)) + show(f) == "r0r1a r0, r1;");
  BOOST_TEST((f.registers.at(1).type == Type::S32));
}

BOOST_AUTO_TEST_CASE(nounroll_marks_what_it_covers) {
  const Function loop = parse_kernel(R"(.pragma "other"; a; L: .pragma "nounroll"; b; c;)");
  BOOST_TEST((!loop.body.at(0).no_unroll && loop.body.at(1).no_unroll && !loop.body.at(2).no_unroll));
  const Module module =
      parse(R"(.entry a .pragma "nounroll"; {x;} .entry b {x;} .pragma "nounroll"; .entry c {x;})", "t");
  BOOST_TEST(module.functions.at(0).body.at(0).no_unroll);
  BOOST_TEST(!module.functions.at(1).body.at(0).no_unroll);
  BOOST_TEST(module.functions.at(2).body.at(0).no_unroll);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace warpglass::simt::ptx
