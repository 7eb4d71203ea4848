// Judges each submission in a process of its own, so that whatever it does costs only its own verdict.
#pragma once

#include <functional>

#include "tools/course/judge.h"

namespace warpglass::course {

struct Sitting {
  std::size_t submissions = 1;
  /// Runs in the submission's process, and may write in the folder `scratch`. An Error that it throws becomes the
  /// verdict.
  std::function<Submission(std::size_t index, const std::filesystem::path& scratch)> read;
  unsigned cores = 0;  ///< 0 is all of them.
  simt::SimulationOptions outputs;
  /// For one's own work only: on a machine with no sandbox, host code then runs without one.
  bool trusts_submissions = false;
  /// Hears how many are done, and ends it all with ErrorKind::Interrupted by returning false.
  std::function<bool(std::size_t done)> keep_going;
};

unsigned usable_cores();

/// The lesson has learnt from its solution. The calling process must have one thread. Throws
/// ErrorKind::Input, saying what to install, if a lesson of whole programs needs a sandbox and there is none.
std::vector<Verdict> judge_apart(const Lesson& lesson, const Sitting& sitting);

/// For one's own work, until Ctrl-C. Learns from the solution first, and throws what kept the work from running.
Verdict judge_own_work(Lesson& lesson, const Submission& submission, const simt::SimulationOptions& outputs = {});

}  // namespace warpglass::course
