// Why a criterion was missed: the line, and a picture of what happened there. Each text is whole lines.
#pragma once

#include "tools/course/execution.h"
#include "tools/course/trial_run.h"

namespace warpglass::course {

/// A run that went wrong, and what it takes to watch it again.
struct Scene : Annotator {
  Build& build;
  const Trial& trial;
  const Execution& execution;

  void replay(const OpListener& listener) const { build.replay(trial, execution.gpu->options(), listener); }
  /// "x[1000]": an element of the nearest array, even if it is past the end. Empty if none is near.
  [[nodiscard]] std::string element_at(simt::DeviceAddress address) const;
};

/// Empty if the outputs are right.
std::string explain_results(const Annotator& annotator, const Trial& trial, const TrialRun& run,
                            const CompareOptions& tolerance);
/// Names the thread that last wrote to the address, after the sentence `wrong`. If none did, it says `missing`.
std::string blame_writer(const Scene& scene, simt::DeviceAddress address, const std::string& wrong,
                         const std::string& missing);
std::string explain_finding(const Annotator& annotator, const simt::Finding& finding);
/// The warp's lanes at the global access that ended the launch.
std::string draw_overrun(const Scene& scene);
std::string explain_budget(const Scene& scene, const Budget& budget);

inline const simt::SourceLine& line_of(const simt::exec::Warp& warp, const simt::Op& op) {
  return warp.grid.program.lines[op.line];
}

}  // namespace warpglass::course
