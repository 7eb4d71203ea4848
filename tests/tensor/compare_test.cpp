#include <cmath>

#include "tests/tensor/support.h"

namespace warpglass::testing {
namespace {

TensorData row_of(const std::vector<double>& numbers) {
  return TensorData::from_vector(numbers, {std::ssize(numbers)});
}

void check_says(const CompareReport& report, bool passed, std::initializer_list<std::string_view> fragments) {
  BOOST_TEST(report.passed == passed, report.message);
  for (const std::string_view fragment : fragments) {
    BOOST_TEST(report.message.find(fragment) != std::string::npos, fragment << " is not in: " << report.message);
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(comparing)

BOOST_AUTO_TEST_CASE(the_tolerance_is_relative_to_what_was_expected) {
  const CompareOptions options{.atol = 1, .rtol = 0.5, .max_error_ratio = 0};
  BOOST_TEST(compare(row_of({7, 1}), row_of({4, 4}), options).message.empty());
  check_says(compare(row_of({7.5, 1}), row_of({4, 4}), options), false,
             {"1 of 2", "(0,)", "7.5", "error 3.5", "tolerance 3"});
  check_says(compare(row_of({1}), row_of({INFINITY}), options), false, {"1 of 1"});
  BOOST_TEST(compare(row_of({}), row_of({})).passed);
}

BOOST_AUTO_TEST_CASE(the_number_allowed_is_rounded_half_to_even) {
  const auto passes = [](int size, int off) {
    std::vector<double> actual(size);
    std::fill_n(actual.begin(), off, 1);
    return compare(row_of(actual), row_of(std::vector<double>(size)), {.max_error_ratio = 0.25}).passed;
  };
  BOOST_TEST((passes(10, 2) && !passes(10, 3)));  // 2.5 is 2.
  BOOST_TEST((passes(14, 4) && !passes(14, 5)));  // 3.5 is 4.
}

BOOST_AUTO_TEST_CASE(a_pass_still_shows_what_was_off) {
  const CompareReport report = compare(row_of({1, 2, 9, 0}).view({2, 2}), row_of({0, 0, 0, 0}).view({2, 2}),
                                       {.name = "y", .max_error_ratio = 1, .max_error_count = 1});
  check_says(report, true, {"y: 3 of 4", "at (0, 0)", "largest error at (1, 0)"});
  BOOST_TEST(report.message.find("(0, 1)") == std::string::npos);
  BOOST_TEST(report.mismatches == 3);
}

BOOST_AUTO_TEST_CASE(some_differences_fail_at_any_ratio) {
  const CompareOptions lenient{.max_error_ratio = 1};
  const TensorData plain = row_of({1, 2, 3});
  check_says(compare(row_of({NAN, -INFINITY, NAN}), plain, lenient), false,
             {"2 NaN values, first at (0,), (2,)", "1 infinite value, first at (1,)"});
  check_says(compare(plain, row_of({1, NAN, 3}), lenient), false, {"expected has 1 NaN"});
  check_says(compare(plain, plain.view({3, 1}), lenient), false, {"(3,)", "(3, 1)"});
  check_says(compare(plain, TensorData::from_vector<float>({1, 2, 3}, {3}), lenient), false, {"float64", "float32"});
  check_says(compare(shared_simt().adopt(plain), plain, lenient), false, {"simt", "cpu"});
  check_error(ErrorKind::Input, {"atol", "-1"}, [&] { compare(plain, plain, {.atol = -1}); });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace warpglass::testing
