#include <boost/test/unit_test.hpp>
#include <cstring>

#include "tests/simt/ptx/fixture.h"

namespace warpglass::simt::ptx {
namespace {

template <class T>
void check_initializer(const Variable& variable, const std::vector<T>& expected) {
  std::vector<T> values(variable.bytes / sizeof(T));
  BOOST_REQUIRE(variable.initializer.size() <= variable.bytes);
  std::memcpy(values.data(), variable.initializer.data(), variable.initializer.size());
  BOOST_TEST(values == expected, boost::test_tools::per_element());
}

}  // namespace

BOOST_AUTO_TEST_SUITE(declarations)

BOOST_AUTO_TEST_CASE(initializers_are_laid_out_as_in_c) {
  const Module module = parse(sample_text(), "sample.ptx");
  check_initializer<std::int32_t>(module.variables.at(0), {1, -2, 3, 0, 0, 0});
  check_initializer<double>(module.variables.at(1), {1.5});
  check_initializer<float>(module.variables.at(2), {1, 0.25});
  const Module more = parse(".const .u16 a[][2] = {{1, 2}, {3, 4}}, b = 1 << 9; .const .u8 c = 0xFF00(0x1234);", "t");
  check_initializer<std::uint16_t>(more.variables.at(0), {1, 2, 3, 4});
  check_initializer<std::uint16_t>(more.variables.at(1), {512});
  check_initializer<std::uint8_t>(more.variables.at(2), {0x12});
}

BOOST_AUTO_TEST_CASE(addresses_in_initializers_become_relocations) {
  const Module module = parse(sample_text(), "sample.ptx");
  const Variable& table = module.variables.at(4);
  BOOST_TEST(table.bytes == 3 * 8);
  BOOST_REQUIRE(table.relocations.size() == 2);
  BOOST_TEST(show(table.relocations[0].target) == "f1");
  BOOST_TEST(!table.relocations[0].generic);
  BOOST_TEST(show(table.relocations[1].target) == "m0+8");
  BOOST_TEST(table.relocations[1].offset == 8);
  BOOST_TEST(table.relocations[1].generic);

  const Variable& packed = module.variables.at(5);
  BOOST_REQUIRE(packed.relocations.size() == 1);
  BOOST_TEST(packed.relocations[0].offset == 1);
  BOOST_TEST(show(packed.relocations[0].target) == "m0+4");
}

BOOST_AUTO_TEST_CASE(variables_keep_their_attributes) {
  const Module module = parse(sample_text(), "sample.ptx");
  BOOST_TEST(module.target == "sm_80");
  BOOST_TEST(module.variables.at(1).is_managed);
  BOOST_TEST(!module.variables.at(1).is_array);
  BOOST_TEST(module.variables.at(2).alignment == 2 * 4);
  const Variable& dynamic = module.variables.at(6);
  BOOST_TEST((dynamic.space == Space::Shared && dynamic.is_extern && dynamic.is_array));
  BOOST_TEST(dynamic.bytes == 0);
  BOOST_TEST(dynamic.alignment == 16);
}

BOOST_AUTO_TEST_CASE(a_kernel_keeps_its_parameters_and_bounds) {
  const Function kernel = parse(sample_text(), "sample.ptx").functions.at(3);
  BOOST_TEST((kernel.is_kernel && kernel.is_defined));
  BOOST_TEST(kernel.parameters.size() == 2);
  BOOST_TEST(kernel.variables.at(0).alignment == 8);  // The .align 16 after .ptr is the pointee's.
  BOOST_TEST(kernel.variables.at(1).bytes == 24);
  BOOST_TEST(kernel.variables.at(2).bytes == 16 * 33 * 4);
  BOOST_TEST((kernel.max_threads == Dim3{256, 2, 1}));
  BOOST_TEST(kernel.min_blocks_per_sm == 3);

  const Function other = parse(".entry k .reqntid 128 .maxnreg 40 {}", "t").functions.at(0);
  BOOST_TEST((other.required_threads == Dim3{128, 1, 1}));
  BOOST_TEST(other.max_registers == 40);
}

BOOST_AUTO_TEST_CASE(declarations_merge_with_definitions) {
  const Module module = parse(
      ".extern .global .u32 x[]; .func f; .weak .func g { exit; } .global .u32 x[4];"
      ".func f { ret; } .func f; .func g { trap; } .weak .func g { brkpt; } .extern .func h() .noreturn;",
      "t");
  BOOST_REQUIRE(module.variables.size() == 1);
  BOOST_TEST(module.variables[0].bytes == 16);
  BOOST_REQUIRE(module.functions.size() == 3);
  BOOST_TEST(show(module.functions[0]) == "ret;");
  BOOST_TEST(show(module.functions[1]) == "trap;");
  BOOST_TEST(!module.functions[2].is_defined);
}

BOOST_AUTO_TEST_CASE(a_global_declared_in_a_function_is_stored_by_the_module) {
  const Module module = parse(".global .u32 n; .func f { .global .u32 n = 3; a n; } .func g { a n; }", "t");
  check_initializer<std::uint32_t>(module.variables.at(1), {3});
  BOOST_TEST(show(module.functions.at(0)) == "a m1;");
  BOOST_TEST(show(module.functions.at(1)) == "a m0;");
}

BOOST_AUTO_TEST_CASE(large_declarations_allocate_nothing) {
  BOOST_TEST(parse_kernel(".reg .b32 %r<2000000000>; a %r1999999999;").registers.size() == 1);
  const Variable large = parse(".global .u8 x[1 << 36] = {1};", "t").variables.at(0);
  BOOST_TEST(large.bytes == std::uint64_t{1} << 36);
  BOOST_TEST(large.initializer.size() == 1);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace warpglass::simt::ptx
