// What a lesson expects, which comes from running its solution.
#pragma once

#include "tools/course/lesson.h"

namespace warpglass::course {

/// Only the last trial is measured, so the others need no timing.
simt::DeviceOptions device_for(const Lesson& lesson, bool is_measured);

/// Runs the solution, and keeps its outputs and figures in the lesson. A packed lesson reads them instead. Throws
/// ErrorKind::Input if that does not work.
void learn_from_solution(Lesson& lesson);

}  // namespace warpglass::course
