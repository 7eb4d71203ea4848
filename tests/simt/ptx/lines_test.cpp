#include <boost/algorithm/string/replace.hpp>
#include <boost/test/unit_test.hpp>

#include "simt/ptx/limits.h"
#include "tests/simt/ptx/fixture.h"

namespace warpglass::simt::ptx {
namespace {

std::string chain(const Instruction& instruction) {
  std::string text;
  for (const Location at : instruction.locations) text += std::to_string(at.file) + ":" + std::to_string(at.line) + " ";
  return text;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(lines)

BOOST_AUTO_TEST_CASE(inlined_calls_form_chains) {
  const Module module = parse(R"(.entry k { none;
      .loc 1 30 3
      .loc 1 20 5, function_name $L__info_string0, inlined_at 1 30 3
      .loc 2 10 1, function_name .debug_str+16, inlined_at 1 20 5
      first;
      .loc 1 31 3
      .loc 1 20 5, function_name $L__info_string0, inlined_at 1 31 3
      .loc 2 10 1, function_name .debug_str+16, inlined_at 1 20 5
      second;
      .loc 9 1 1
      unknown_file; }
      .func f { none; }
      .file 1 "a.cu" .file 2 "b.h")",
                              "t");
  const std::vector<Instruction>& body = module.functions.at(0).body;
  BOOST_TEST(chain(body.at(0)) == "");
  BOOST_TEST(chain(body.at(1)) == "2:10 1:20 1:30 ");
  BOOST_TEST(chain(body.at(2)) == "2:10 1:20 1:31 ");
  BOOST_TEST(chain(body.at(3)) == "");
  BOOST_TEST(chain(module.functions.at(1).body.at(0)) == "");
}

BOOST_AUTO_TEST_CASE(an_endless_chain_keeps_both_ends) {
  std::string body = R"(.file 1 "a.cu")";
  for (int line = 2; line <= 500; ++line) {
    body += " .loc 1 " + std::to_string(line) + " 0, function_name f, inlined_at 1 " + std::to_string(line - 1) + " 0";
  }
  const std::vector<Location> locations = parse_kernel(body + " ret;").body.at(0).locations;
  BOOST_REQUIRE(locations.size() == kMaxLocations);
  BOOST_TEST(locations.front().line == 500);
  BOOST_TEST(locations.back().line == 1);
}

BOOST_AUTO_TEST_CASE(file_names) {
  const Module module = parse(R"(.file 1 "src" "a.cu" .file 2 "caf\303\251 \"x\".cu" .file 3 "C:\\my\new.cu")", "t");
  BOOST_TEST(module.files.at(1) == "src/a.cu");
  BOOST_TEST(module.files.at(2) == "café \"x\".cu");
  BOOST_TEST(module.files.at(3) == R"(C:\my\new.cu)");
}

BOOST_AUTO_TEST_CASE(line_ends_and_marks_change_nothing) {
  const std::string clean = sample_text();
  for (const std::string& text : {clean, "\xEF\xBB\xBF" + boost::replace_all_copy(clean, "\n", "\r\n"),
                                  boost::replace_all_copy(clean, "\n", "\r"), clean + std::string(3, '\0')}) {
    const Function kernel = parse(text, "t").functions.at(3);
    BOOST_TEST(show(kernel) == show(parse(clean, "t").functions.at(3)));
    BOOST_TEST(kernel.body.at(0).ptx_line == 30);
  }
  for (const char* body : {"/* \n\n */ ret;", "/* \r\n\r\n */ ret;", "/* \r\r */ ret;"}) {
    BOOST_TEST(parse_kernel(body).body.at(0).ptx_line == 3);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace warpglass::simt::ptx
