// Trials of a whole program. It gets the trial's sizes as arguments, and each array as a file of raw values.
#pragma once

#include "tools/course/job.h"
#include "tools/course/trial_run.h"

namespace warpglass::course {

/// NAME.bin for each array that has values at the start.
JobFiles input_files(const Trial& trial);

/// `program` is the bytes of an executable. It runs in the sandbox if this machine has one.
Runner program_runner(std::string program, Submission submission, const Lesson& lesson);

}  // namespace warpglass::course
