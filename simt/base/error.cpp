#include "simt/base/error.h"

namespace warpglass::simt {

std::string to_string(Dim3 value) { return fmt::format("({}, {}, {})", value.x, value.y, value.z); }

std::string to_string(const Finding& finding) {
  std::string text = finding.where.file.empty() ? "" : fmt::format("{}:{}: ", finding.where.file, finding.where.line);
  text += fmt::format("{}: {}: {}", finding.severity == Severity::Error ? "error" : "warning", finding.kind,
                      finding.message);
  if (!finding.kernel.empty()) {
    text += fmt::format("\n  in kernel {}, block {}, thread {}", finding.kernel, to_string(finding.block),
                        to_string(finding.thread));
  }
  if (finding.count > 1) text += fmt::format(" ({} times in all)", finding.count);
  return text;
}

KernelError::KernelError(ErrorKind kind, Finding finding)
    : Error(kind, to_string(finding)), finding_(std::move(finding)) {}

}  // namespace warpglass::simt
