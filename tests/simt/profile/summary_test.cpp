#include "simt/instruments/profile/summary.h"

#include <algorithm>
#include <sstream>

#include "simt/instruments/profile/format.h"
#include "tests/simt/profile/records.h"
#include "tests/support/process.h"

namespace warpglass::simt {
namespace {

using enum Counter;
using testing::check_contains;

/// With each run of spaces as one, so that tests do not depend on the widths of columns.
std::string squeezed(std::string text) {
  text.erase(std::unique(text.begin(), text.end(), [](char a, char b) { return a == ' ' && b == ' '; }), text.end());
  return text;
}

Run two_kernels(Mode mode) {
  const bool timed = mode != Mode::Functional;
  Run run(tiny(), mode);
  LaunchRecord add =
      record_of("add", counted({{Instructions, 100}, {ElapsedCycles, 1000}}), timed ? Timing::Simulated : Timing::None);
  add.label = {.module = "hidden", .phase = "forward"};
  run.add(add, {}, {});
  const Counters streaming = counted({{Instructions, 300},
                                      {ThreadInstructions, 4800},
                                      {GlobalLoadSectors, 10'000},
                                      {SharedLoadConflicts, 31},
                                      {ElapsedCycles, 8000},
                                      {SmActiveCycles, 14'000},
                                      {StallLongScoreboard, 14'000 * 12},
                                      {DramBytesRead, 220'000}});
  LaunchRecord stream = record_of("stream", streaming, timed ? Timing::Estimated : Timing::None);
  stream.start_ns = 2000;
  run.add(stream, {}, {});
  run.add(CopyRecord{.kind = CopyKind::HostToDevice, .bytes = 1500, .start_ns = 1000, .duration_ns = 1000});
  return run;
}

BOOST_FIXTURE_TEST_SUITE(summary, testing::Scratch)

BOOST_AUTO_TEST_CASE(figures_round_to_three_digits) {
  BOOST_TEST(format_count(1'234'567) == "1,234,567");
  BOOST_TEST(format_count(999) == "999");
  BOOST_TEST(format_bytes(999) == "999 B");
  BOOST_TEST(format_bytes(999'600) == "1.00 MB");
  BOOST_TEST(format_time(18'432) == "18.4 us");
  BOOST_TEST(format_time(99'960) == "100 us");
  BOOST_TEST(format_large(12'345'678) == "12.3 M");
  BOOST_TEST(format_percent(0.2) == "<1%");
  BOOST_TEST(format_percent(99.8) == ">99%");
  BOOST_TEST(format_bar(62.5, 4) == "━━╸");
}

BOOST_AUTO_TEST_CASE(a_timed_run_shows_shares_limits_and_what_is_estimated) {
  const std::string text = squeezed(summary_text(two_kernels(Mode::Sampled)));
  check_contains(text,
                 {"Simulated time 10.0 us: 9.00 us in 2 launches, 1.00 us in 1 copy",
                  "stream 1 8.00 us 80% 75%/100% 320 kB 220 kB DRAM bandwidth\nadd 1 1.00 us 10%", "launch overhead",
                  "hidden 1 1.00 us 10%", "forward 1 1.00 us 10%", "host to device 1 1.00 us 10% 1.50 kB",
                  "89% of the kernels' time is estimated", "docs/accuracy.md"});
}

BOOST_AUTO_TEST_CASE(a_functional_run_shows_counts_and_no_time) {
  const std::string text = squeezed(summary_text(two_kernels(Mode::Functional)));
  check_contains(text, {"400 warp instructions", "stream 1 300 75% 100% 320 kB 16.0 31\n", "host to device 1 1.50 kB"});
  BOOST_TEST(text.find(" us") == std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_run_without_work_prints_nothing) { BOOST_TEST(summary_text(Run(tiny(), Mode::Timed)).empty()); }

BOOST_AUTO_TEST_CASE(findings_quote_their_lines_and_errors_come_first) {
  const std::string source = file("scale.cu", "first\r\n\tx[i] *= 2;\r\n");
  Run run(tiny(), Mode::Timed);
  run.add(Finding{.kind = "odd", .severity = Severity::Warning, .where = {folder(), 1}, .message = "no file"});
  run.add(Finding{.kind = "late", .severity = Severity::Warning, .where = {source, 3}, .message = "no such line"});
  run.add(Finding{.kind = "race",
                  .kernel = "scale",
                  .where = {source, 2},
                  .block = {7, 0, 0},
                  .message = "two writes",
                  .other = SourceLine{source, 1},
                  .count = 1200});
  const std::string text = summary_text(run);
  check_contains(
      text, {"scale.cu:2: error: race\n  two writes\n      2 | x[i] *= 2;\n", "scale.cu:1\n      1 | first\n",
             "kernel scale, block (7, 0, 0)", "1,200 times", "no file\n\n", "no such line\n\n", "1 error, 2 warnings"});
  BOOST_TEST(text.find("race") < text.find("odd"));
}

BOOST_AUTO_TEST_CASE(any_run_fits_the_page_and_names_stay_text) {
  for (const Mode mode : {Mode::Functional, Mode::Sampled}) {
    Run run = two_kernels(mode);
    for (std::uint64_t i = 0; i < 30; ++i) {
      const Counters counters =
          counted({{Instructions, i << 40}, {ElapsedCycles, i << 40}, {GlobalLoadSectors, i << 40}});
      LaunchRecord launch = record_of("\x1b[2J\né" + std::string(i * 5, 'k'), counters);
      launch.label.module = launch.kernel;
      run.add(launch, {}, {});
    }
    const std::string text = summary_text(run);
    check_contains(text, {"(12 more)"});
    BOOST_TEST(text.find('\x1b') == std::string::npos);
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) BOOST_TEST(display_width(line) <= 100, line);
  }
}

BOOST_AUTO_TEST_CASE(colour_changes_nothing_else) {
  const Run run = two_kernels(Mode::Sampled);
  std::string text = summary_text(run, {.enabled = true});
  BOOST_TEST(text != summary_text(run));
  for (std::size_t at = 0; (at = text.find('\x1b')) != std::string::npos;) text.erase(at, text.find('m', at) + 1 - at);
  BOOST_TEST(text == summary_text(run));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace warpglass::simt
