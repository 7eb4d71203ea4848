#include <algorithm>
#include <filesystem>
#include <fstream>

#include "simt/core/error.h"
#include "simt/core/text.h"
#include "simt/profile/format.h"
#include "simt/profile/summary.h"

namespace warpglass::simt {
namespace {

/// "      8 | x[i] *= 2;", or nothing if there is no such line to read.
std::string quoted_source(const SourceLine& place, Painter paint) {
  // The name comes from the PTX, and could be that of a pipe or of something huge. Only regular files have a size.
  constexpr std::uintmax_t kLargestSource = std::uintmax_t{1} << 24;
  std::error_code unreadable;
  if (place.line < 1 || std::filesystem::file_size(place.file, unreadable) > kLargestSource) return "";
  std::ifstream file(place.file);
  std::string line;
  for (int number = 0; number < place.line; ++number) {
    if (!std::getline(file, line)) return "";
  }
  const std::string margin = fmt::format("{:>7} | ", place.line);
  return paint(Style::Dim, margin) + printable(trim(line), kPageColumns - margin.size()) + '\n';
}

std::string place_text(const SourceLine& place) { return fmt::format("{}:{}", printable(place.file), place.line); }

std::string finding_text(const Finding& finding, Painter paint) {
  std::string text = finding.where.file.empty() ? "" : paint(Style::Bold, place_text(finding.where) + ": ");
  text += finding.severity == Severity::Error ? paint(Style::Red, "error:") : paint(Style::Yellow, "warning:");
  text += fmt::format(" {}\n", paint(Style::Bold, printable(finding.kind)));
  text += wrapped(printable(finding.message), 2);
  text += quoted_source(finding.where, paint);
  if (finding.other) {
    text += wrapped("the other access is at " + place_text(*finding.other), 2) + quoted_source(*finding.other, paint);
  }
  std::string context;
  if (!finding.kernel.empty()) {
    context = fmt::format("in kernel {}, block {}, thread {}", printable(finding.kernel), to_string(finding.block),
                          to_string(finding.thread));
  }
  if (finding.count > 1) context += fmt::format(" ({} times in all)", format_count(finding.count));
  return text + wrapped(trim(context), 2);
}

}  // namespace

std::string findings_text(const Run& run, Painter paint) {
  constexpr std::size_t kMostShown = 100;
  if (run.findings().empty()) return "";
  std::vector<Finding> findings = run.findings();
  const auto warnings =
      std::ranges::stable_partition(findings, [](const auto& f) { return f.severity == Severity::Error; });

  std::string text;
  for (std::size_t i = 0; i < std::min(findings.size(), kMostShown); ++i)
    text += finding_text(findings[i], paint) + '\n';
  text += paint(run.has_errors() ? Style::Red : Style::Yellow,
                fmt::format("{}, {}", format_counted(findings.size() - warnings.size(), "error", "errors"),
                            format_counted(warnings.size(), "warning", "warnings")));
  if (findings.size() > kMostShown) text += fmt::format("; the first {} are shown, and --json has all", kMostShown);
  return text + '\n';
}

}  // namespace warpglass::simt
