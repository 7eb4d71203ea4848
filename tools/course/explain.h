// Why a criterion was missed: the line, and a picture of what happened there. Each text is whole lines.
#pragma once

#include "tools/course/execution.h"
#include "tools/course/submission.h"

namespace warpglass::course {

/// A run that went wrong, and what it takes to watch it again.
struct Scene {
  const Submission& submission;
  Build& build;
  const Trial& trial;
  const Execution& execution;

  void replay(const OpListener& listener) const { build.replay(trial, execution.gpu->options(), listener); }
  /// "FILE:LINE: SENTENCE", and the line itself.
  [[nodiscard]] std::string at(const simt::SourceLine& place, std::string_view sentence) const;
  /// "x[1000]": an element of the nearest array, even if it is past the end. Empty if none is near.
  [[nodiscard]] std::string element_at(simt::DeviceAddress address) const;
};

/// Empty if the outputs are right.
std::string explain_results(const Scene& scene, const CompareOptions& tolerance);
std::string explain_finding(const Scene& scene, const simt::Finding& finding);
std::string explain_budget(const Scene& scene, const Budget& budget);

/// Wrapped so that it fits the page when it stands under a criterion.
std::string paragraph(std::string_view text);

inline const simt::SourceLine& line_of(const simt::exec::Warp& warp, const simt::Op& op) {
  return warp.grid.program.lines[op.line];
}

}  // namespace warpglass::course
