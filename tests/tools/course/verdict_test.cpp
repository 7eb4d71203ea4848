// What an editor or a server gets from a verdict, beyond the text that `lesson check` prints.
#include <boost/algorithm/string/replace.hpp>
#include <boost/test/unit_test.hpp>
#include <nlohmann/json.hpp>

#include "simt/base/files.h"
#include "simt/cuda/process.h"
#include "tools/course/isolation.h"

namespace warpglass::course {
namespace {

/// One submission, held in memory.
struct Checked {
  Checked(Lesson lesson, const std::string& text) {
    learn_from_solution(lesson);
    const simt::cuda::TemporaryFolder folder;
    verdict = judge_apart(lesson, {.read = [&](std::size_t, const auto&) { return Submission{"mine.cu", text}; },
                                   .outputs = {.json = folder.path() / "run.json"},
                                   .trusts_submissions = true,
                                   .keep_going = [](std::size_t) { return true; }})[0];
    if (verdict.has_run()) run = nlohmann::json::parse(read_file(folder.path() / "run.json"));
  }

  Verdict verdict;
  nlohmann::json run;
};

Checked add_with(const std::string& body) {
  return {read_lesson(find_lesson("threads")),
          "__device__ dim3 block_for(int) { return 256; }\n"
          "__device__ dim3 grid_for(int n) { return (n + 255) / 256; }\n"
          "__global__ void add(float* out, const float* a, const float* b, int n) {\n"
          "  const int i = blockIdx.x * 256 + threadIdx.x;\n" +
              body + "}\n"};
}

BOOST_AUTO_TEST_SUITE(verdicts)

BOOST_AUTO_TEST_CASE(a_race_is_marked_at_both_lines_and_its_size_is_the_saved_run) {
  const auto [verdict, run] = add_with(
      "  __shared__ float last;\n"
      "  if (n == 1000 && i == 0) last = 0;\n"
      "  if (i < n) out[i] = a[i] + b[i];\n"
      "  if (n == 1000 && i == 40) last = 1;\n");
  BOOST_TEST(verdict.mistake() == "race");
  BOOST_TEST(verdict.trial == 1U);
  BOOST_TEST(run["launches"][0]["grid"][0] == 4);
  BOOST_REQUIRE(verdict.marks.size() == 2U);
  BOOST_TEST(std::minmax({verdict.marks[0].line, verdict.marks[1].line}).first == 6);
  BOOST_TEST(std::minmax({verdict.marks[0].line, verdict.marks[1].line}).second == 8);
  BOOST_TEST(run["findings"][verdict.marks[0].finding.value()]["kind"] == "race");
}

BOOST_AUTO_TEST_CASE(a_missed_budget_is_advice_at_its_line) {
  Lesson lesson = read_lesson(find_lesson("coalescing"));
  const Verdict verdict = Checked(lesson, read_file(lesson.starter())).verdict;
  BOOST_TEST(verdict.mistake() == "missed: Loads are coalesced");
  BOOST_TEST(verdict.marks.at(0).line == 11);
  BOOST_TEST(to_string(verdict.marks.at(0).severity) == "advice");
}

BOOST_AUTO_TEST_CASE(a_compile_error_is_marked) {
  const Verdict verdict = add_with("\n  out[j] = 0;\n").verdict;
  BOOST_TEST(verdict.mistake() == "did not compile");
  BOOST_TEST(verdict.reason() == "mine.cu did not compile: line 6: use of undeclared identifier 'j'");
}

BOOST_AUTO_TEST_CASE(an_error_in_a_header_is_marked_where_the_main_file_leads_to_it) {
  const std::vector<Mark> marks = marks_of_errors(
      "In file included from a.cu:3:\nb.h:9:1: error: first\n    9 | error: quoted\n"
      "c.h:2:1: error: second\na.cu:7:5: note: in instantiation\na.cu:8:5: note: and again\n",
      "a.cu");
  BOOST_REQUIRE(marks.size() == 2U);
  BOOST_TEST((marks[0].line == 3 && marks[0].message == "first"));
  BOOST_TEST((marks[1].line == 7 && marks[1].message == "second"));
}

BOOST_AUTO_TEST_CASE(the_playground_keeps_what_a_program_prints_and_its_status) {
  const auto [verdict, run] = Checked(playground(),
                                      "__global__ void greet() { printf(\"from %d\\n\", threadIdx.x); }\n"
                                      "int main() {\n"
                                      "  greet<<<1, 2>>>();\n"
                                      "  cudaDeviceSynchronize();\n"
                                      "  fputs(\"then\\n\", stderr);\n"
                                      "  for (int i = 0; i < 10000; ++i) puts(\"123456789\");\n"
                                      "  return 3;\n"
                                      "}\n");
  BOOST_TEST(verdict.criteria[0].detail.ends_with("the program ended with status 3\n"));
  BOOST_TEST(verdict.printed.starts_with("from 0\nfrom 1\nthen\n123456789\n"));
  BOOST_TEST(verdict.printed.size() == 65536U);
  BOOST_TEST(verdict.exit_status.value() == 3);
  BOOST_TEST(run["kernels"][0]["name"] == "greet");
}

BOOST_AUTO_TEST_CASE(a_crash_in_the_playground_is_marked) {
  const Verdict verdict =
      Checked(playground(), "int main() {\n  puts(\"before\");\n  *(volatile int*)8 = 1;\n}\n").verdict;
  BOOST_TEST(verdict.mistake() == "crash");
  BOOST_TEST(verdict.printed.starts_with("before\n"));
  BOOST_TEST(verdict.marks.at(0).line == 3);
}

BOOST_AUTO_TEST_CASE(a_stored_verdict_opens_whole) {
  const std::string stored =
      R"({"format":1,"criteria":[{"name":"No bugs","points":1.5,"outcome":"missed","detail":"d\n","mistake":"hang",)"
      R"("reason":"r"}],"marks":[{"line":4,"severity":"warning","message":"m","finding":2}],"message":"why",)"
      R"("printed":"p","trial":1,"note":"n","stop":"limit","exit_status":102})";
  const Verdict verdict = verdict_from_json(stored);
  BOOST_TEST(verdict.status() == "over a limit");
  BOOST_TEST(to_json(verdict) == stored);
  BOOST_CHECK_THROW(verdict_from_json(boost::replace_first_copy(stored, "1", "2")), Error);
  BOOST_CHECK_THROW(verdict_from_json(stored.substr(0, 50)), Error);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace warpglass::course
