#pragma once

#include <fmt/format.h>

#include <sstream>

#include "simt/base/error.h"
#include "tests/support/gpu.h"

namespace warpglass::testing {

using Findings = std::vector<simt::Finding>;

inline TestGpu checking_gpu(simt::Mode mode, int threads = 0) {
  return TestGpu({.device = "tiny", .mode = mode, .checks = simt::Checks::All, .threads = threads});
}

/// A file of kernels `k(int* data, int* fresh)`. `data` holds zeros, and `fresh` has never been written.
class CheckedKernels {
 public:
  static constexpr std::size_t kInts = 1 << 14;

  explicit CheckedKernels(const std::string& name, const std::vector<std::string>& flags = {})
      : file_("simt/check/" + name, flags) {}

  [[nodiscard]] const CudaFile& file() const { return file_; }

  [[nodiscard]] Findings run(std::string_view kernel, const simt::LaunchConfig& config,
                             simt::Mode mode = simt::Mode::Functional) const {
    const TestGpu gpu = checking_gpu(mode);
    return gpu.launch(gpu.load_ptx(file_.ptx()).kernel(kernel), config, {gpu.upload(std::vector<int>(kInts)), gpu.in})
        .findings;
  }

  /// In every mode, the kernel must give just these findings. Each is "SEVERITY KIND" and the names of its lines,
  /// which the file gives in comments: "error race store load" is at "// KERNEL: store" and "// KERNEL: load".
  void expect(std::string_view kernel, const simt::LaunchConfig& config, std::vector<std::string> expected = {}) const {
    for (std::string& text : expected) text = with_line_numbers(kernel, text);
    std::ranges::sort(expected);
    for (const simt::Mode mode : kAllModes) {
      std::vector<std::string> found;
      std::string messages;
      for (const simt::Finding& finding : run(kernel, config, mode)) {
        found.push_back(fmt::format("{} {} {}", finding.severity == simt::Severity::Error ? "error" : "warning",
                                    finding.kind, finding.where.line));
        if (finding.other) found.back() += fmt::format(" {}", finding.other->line);
        messages += "\n" + to_string(finding);
      }
      std::ranges::sort(found);
      BOOST_TEST(found == expected, fmt::format("{} in mode {} should give {{{}}}, not {{{}}}{}", kernel, int(mode),
                                                fmt::join(expected, ", "), fmt::join(found, ", "), messages));
    }
  }

 private:
  [[nodiscard]] std::string with_line_numbers(std::string_view kernel, const std::string& text) const {
    std::istringstream words(text);
    std::string severity, kind;
    words >> severity >> kind;
    std::string result = severity + " " + kind;
    for (std::string name; words >> name;) {
      result += fmt::format(" {}", file_.line_of(fmt::format("// {}: {}\n", kernel, name)));
    }
    return result;
  }

  CudaFile file_;
};

}  // namespace warpglass::testing
