#include "simt/ptx/outline.h"

#include <boost/test/unit_test.hpp>

#include "simt/ptx/module.h"

namespace warpglass::simt::ptx {
namespace {

constexpr std::string_view kLibrary = R"(// { is no brace here
.version 8.8
.target sm_120
.address_size 64
.file 1 "a{;.cu"
.global .u32 unused, counter;
.global .u64 pointers[1] = {generic(counter)};
.func (.param .b32 result) helper(.param .b32 x);
.visible .entry first() .maxntid 128, 1, 1 .pragma "nounroll"; {
  { .param .b32 in; .param .b32 out; call (out), helper, (in); }  /* } second */
}
.visible .entry second() { ret; }
.visible .entry indirect() { .reg .b64 %f; shape: .callprototype _ (); call %f, shape; }
.func (.param .b32 result) helper(.param .b32 x) { .reg .b64 %a; ld.global.u64 %a, [pointers]; }
.section .debug_str { .b8 0 }
)";

std::string names_in_excerpt(std::string_view name) {
  const Module module = parse(Outline(kLibrary).excerpt(kLibrary, name).value_or(""), "t.ptx");
  std::string names = module.target;
  for (const Variable& variable : module.variables) names += ' ' + variable.name;
  for (const Function& function : module.functions) names += ' ' + function.name + (function.is_defined ? "" : "?");
  return names;
}

}  // namespace

BOOST_AUTO_TEST_CASE(an_excerpt_holds_what_its_kernel_reaches) {
  BOOST_TEST(names_in_excerpt("first") == "sm_120 unused counter pointers helper first");
  BOOST_TEST(names_in_excerpt("second") == "sm_120 second");
  BOOST_TEST(names_in_excerpt("absent") == "sm_120");
}

BOOST_AUTO_TEST_CASE(a_call_through_a_pointer_needs_the_whole_module) {
  BOOST_TEST(!Outline(kLibrary).excerpt(kLibrary, "indirect").has_value());
}

BOOST_AUTO_TEST_CASE(a_text_that_stops_anywhere_can_be_outlined) {
  for (std::size_t length = 0; length < kLibrary.size(); ++length) {
    const std::string_view text = kLibrary.substr(0, length);
    BOOST_TEST(Outline(text).excerpt(text, "second").value_or("").find("first") == std::string::npos);
  }
}

}  // namespace warpglass::simt::ptx
