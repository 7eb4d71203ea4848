#include "warpglass/compare.h"

#include "simt/base/error.h"
#include "tools/cli/commands.h"
#include "workloads/data/npy_values.h"

namespace warpglass::cli {

int compare_command(CommandLine& line) {
  CompareOptions options;
  line.usage("ACTUAL.npy EXPECTED.npy [OPTIONS]");
  line.option("atol", "X", options.atol, "absolute tolerance");
  line.option("rtol", "X", options.rtol, "tolerance relative to the expected value");
  line.option("max-error-ratio", "X", options.max_error_ratio, "the share of elements that may be off");
  line.option("max-error-count", "N", options.max_error_count, "how many of them to show");
  line.epilogue(
      "An element is off when |actual - expected| > atol + rtol * |expected|. The status is 1 if too many are off,\n"
      "if shapes or dtypes differ, if ACTUAL holds a NaN or an infinity, or if EXPECTED holds a NaN.");
  const std::vector<std::string> paths = line.parse(2, 2);
  options.name = paths[0];

  const NpyArray actual = read_npy(paths[0]);
  const NpyArray expected = read_npy(paths[1]);
  if (actual.type != expected.type) {
    fmt::print("FAIL: {} has dtype {}, but {} has {}\n", paths[0], to_string(actual.type), paths[1],
               to_string(expected.type));
    return 1;
  }
  const CompareReport report =
      compare(workloads::npy_values(actual, paths[0]), workloads::npy_values(expected, paths[1]), options);
  fmt::print("{}{}: {} {} {}\n", report.message, report.passed ? "PASS" : "FAIL", paths[0],
             report.passed ? "matches" : "does not match", paths[1]);
  return report.passed ? 0 : 1;
}

}  // namespace warpglass::cli
