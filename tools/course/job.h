// Runs a student's program within a lesson's limits. No path that it could have touched is ever opened afterwards: all
// that it hands back comes through descriptors that were made before it started.
#pragma once

#include <chrono>

#include "simt/cuda/process.h"
#include "tools/course/lesson.h"

namespace warpglass::course {

/// Contents, by paths within the program's folder.
using JobFiles = std::map<std::string, std::string>;

struct Job {
  std::string program;  ///< The bytes of an executable.
  simt::cuda::Words arguments;
  std::map<std::string, std::string> environment;
  JobFiles inputs;
  JobFiles outputs;                ///< As they start. They come back.
  simt::cuda::Words streams;       ///< Files that can only be added to. They come back too.
  std::size_t largest_output = 0;  ///< In bytes.
  Limits limits;
  std::chrono::steady_clock::time_point deadline;
  bool in_sandbox = true;
};

struct JobResult {
  int status = 0;     ///< As a shell would give it.
  std::string limit;  ///< The one that it met, as a clause.
  std::string printed;
  JobFiles files;  ///< The outputs and the streams.
};

/// A program may wait for this many times its limit of processor time, which leaves room for a busy machine.
inline constexpr int kWallTimeFactor = 3;

/// On this process, and on those that it starts.
void impose(const Limits& limits);

JobResult run_job(const Job& job);

}  // namespace warpglass::course
