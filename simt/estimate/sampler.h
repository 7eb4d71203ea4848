#pragma once

#include <cstdint>
#include <vector>

#include "simt/exec/functional.h"

namespace warpglass::simt::estimate {

/// For the launches of one kernel with one grid, block and shared size: decides which are timed, and estimates the
/// rest.
class Sampler {
 public:
  /// Counts a launch. Timed are the first three, each power of two, and those that follow exact counts which no
  /// launch timed since the last power of two had, until one has them.
  bool should_time_next();

  void remember(const exec::Measurement& timed);
  /// Adds the timing of the remembered launch that is most like this one, scaled by their instructions.
  void estimate(exec::Measurement& untimed);

 private:
  struct Sample : exec::Measurement {
    std::uint64_t number = 0;  ///< Of its launch.
  };

  std::uint64_t launches_ = 0;
  std::vector<Sample> samples_;  // With different exact counts; the latest last.
  Counters wanted_;
  unsigned tries_left_ = 0;
};

}  // namespace warpglass::simt::estimate
