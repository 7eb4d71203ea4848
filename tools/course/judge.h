// Holds a submission to a lesson.
#pragma once

#include "simt/instruments/options.h"
#include "tools/course/lesson.h"
#include "tools/course/submission.h"
#include "tools/course/verdict.h"

namespace warpglass::course {

/// Runs the solution, and keeps its outputs and figures in the lesson. Throws ErrorKind::Input if it does not work.
void learn_from_solution(Lesson& lesson);

/// The lesson's criteria, with none reached.
Verdict blank_verdict(const Lesson& lesson);

/// `outputs` names the files to which the run of the last trial goes.
Verdict judge(const Lesson& lesson, const Submission& submission, const std::string& ptx,
              const simt::SimulationOptions& outputs = {});

}  // namespace warpglass::course
