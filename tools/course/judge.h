// Holds a submission to a lesson.
#pragma once

#include "tools/course/solution.h"
#include "tools/course/trial_run.h"

namespace warpglass::course {

/// The lesson's criteria, with none reached.
Verdict blank_verdict(const Lesson& lesson);

/// `outputs` names the files to which the run of Verdict::trial goes. `runner` has not been called yet.
Verdict judge(const Lesson& lesson, const Submission& submission, const Runner& runner,
              const simt::SimulationOptions& outputs = {});

}  // namespace warpglass::course
