// Trials of a submission that is only kernels, which the lesson launches.
#pragma once

#include "tools/course/trial_run.h"

namespace warpglass::course {

Runner kernel_runner(std::string ptx, Submission submission, const Limits& limits);

}  // namespace warpglass::course
