// Each statement here was given to ptxas 13.0, which accepts or refuses it likewise.
#include "tests/simt/ptx/fixture.h"
#include "tests/support/errors.h"

namespace warpglass::simt::ptx {
namespace {

/// The statement is on line 2 of a function that nothing calls.
void verify_statement(std::string_view statement) {
  const std::string heading =
      ".global .u32 g; .func f(.param .b32 a) { ret; } .func unused() { .reg .pred p, q; .reg .b16 h; .reg .b32 r; "
      ".reg .s32 s; .reg .u32 u; .reg .b64 rd; .reg .f32 x; .reg .f64 d;\n";
  parse(heading + std::string(statement) + " }", "t.ptx");
}

void check_refused(std::initializer_list<std::pair<std::string_view, std::string_view>> statements_and_causes) {
  for (const auto& row : statements_and_causes) {
    testing::check_error(ErrorKind::Compile, {"t.ptx:2: ", row.second}, [&] { verify_statement(row.first); });
  }
}

BOOST_AUTO_TEST_CASE(operands_must_have_the_width_and_kind_of_the_type) {
  check_refused({
      {"add.s32 rd, rd, rd;", "add.s32: rd is .b64, but .s32 is needed"},
      {"add.s32 r, x, 1;", "x is .f32, but .s32 is needed"},
      {"mul.f32 x, x, s;", "s is .s32, but .f32 is needed"},
      {"mul.wide.s32 r, r, r;", "r is .b32, but .s64 is needed"},
      {"shl.b64 rd, rd, rd;", "rd is .b64, but .u32 is needed"},
      {"mov.u32 rd, r;", "rd is .b64"},
      {"mov.b64 rd, {h, h};", "h is .b16, but .b32 is needed"},
      {"ld.global.f32 d, [rd];", "d is .f64"},
      {"ld.global.v2.u32 {x, x}, [rd];", "x is .f32"},
      {"ld.global.v4.u32 {r, r}, [rd];", "a vector of 2"},
      {"ld.global.u32 r, [d];", "cannot hold an address"},
      {"add.f32 x, x, 1;", "write it with a point"},
      {"add.s32 r, r, 1.5;", "this number is no .s32"},
      {"add.u32 r, %tid.x, 1;", "only mov and cvt read special ones"},
      {"mov.u64 rd, %laneid;", "not a register of 64 bits"},
      {"add.u32 r, g, 1;", "g is a variable"},
      {"lop3.b32 r, r, r, r, r;", "needs a constant"},
      {"st.global.u32 [rd], r, r;", "takes 2 operands, not 3"},
      {"ld.global.L2::cache_hint.u32 r, [rd];", "takes 3 operands, not 2"},
      {"mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {x, x, x, x}, {x, x}, {x}, {x, x, x, x};",
       ".tf32 is needed"},
      {"call f;", "f takes 1 arguments, not 0"},
      {".param .b64 wide; call f, (wide);", "has 8 bytes, but 4 are needed"},
  });
}

BOOST_AUTO_TEST_CASE(modifiers_and_types_must_be_legal) {
  check_refused({
      {"div.f32 x, x, x;", "div.f32: needs .rn, .rz, .rm, .rp, .approx or .full"},
      {"fma.f64 d, d, d, d;", "needs .rn"},
      {"mul.s32 r, r, r;", "needs .lo, .hi or .wide"},
      {"sin.f32 x, x;", "needs .approx"},
      {"cvt.f32.s32 x, r;", "needs .rn"},
      {"cvt.rn.s32.f32 r, x;", "cannot take .rn"},
      {"cvt.sat.s64.s32 rd, r;", "cannot take .sat"},
      {"add.ftz.f64 d, d, d;", "cannot take .ftz"},
      {"add.rz.f16 h, h, h;", "cannot take .rz"},
      {"add.sat.bf16 h, h, h;", "cannot take .sat"},
      {"add.rn.rz.f32 x, x, x;", "cannot take .rz"},
      {"setp.lo.s32 p, r, r;", "cannot take .lo"},
      {"and.u32 r, r, r;", "needs one type, which is .pred, .b16, .b32 or .b64"},
      {"ld.global.f16 h, [rd];", "needs one type"},
      {"ld.relaxed.global.u32 r, [rd];", "needs .cta, .gpu or .sys"},
      {"ld.shared.nc.u32 r, [r];", "cannot take"},
      {"red.global.exch.b32 [rd], r;", "cannot take .exch"},
      {"ldmatrix.m8n8.x1.shared.b16 {r}, [r];", "needs .sync"},
  });
}

BOOST_AUTO_TEST_CASE(what_the_assembler_allows_is_allowed) {
  for (const char* statement : {
           "add.s32 u, r, s;",
           "and.b32 x, x, 0f7F800000;",
           "add.f32.rn x, r, 1.0;",
           "ld.global.s8 rd, [rd];",
           "ld.global.b32 {x}, [g];",
           "st.global.v2.u8 [rd], {h, 1};",
           "st.global.u64 [rd], g+4;",
           "cvt.u64.u32 rd, %tid.x;",
           "cvt.rn.f16.f32 r, x;",
           "mov.b64 {r, _}, rd;",
           "mov.u32 r, g;",
           "setp.lt.and.ftz.f32 p|q, x, 0d3FF0000000000000, !p;",
           "atom.add.global.relaxed.gpu.u32 _, [rd], 1;",
           "bar.red.popc.u32 r, 0, p;",
           "call f, (r);",
       }) {
    BOOST_CHECK_NO_THROW(verify_statement(statement));
  }
}

}  // namespace
}  // namespace warpglass::simt::ptx
