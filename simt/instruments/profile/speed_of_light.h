// How near each part of the device came to its own peak, and which of them held a launch back.
#pragma once

#include <string_view>

#include "simt/instruments/profile/metrics.h"

namespace warpglass::simt {

/// In percent of the peak, over the whole of the elapsed time.
struct SpeedOfLight {
  double compute = 0;  ///< The busiest of the issue slots and the arithmetic pipes.
  double l1 = 0;       ///< With shared memory, which uses the same data path.
  double l2 = 0;
  double dram = 0;

  explicit SpeedOfLight(const Sample& sample);
  [[nodiscard]] double memory() const;
};

/// A counter that is summed over warp schedulers, in percent of their elapsed cycles.
double scheduler_utilisation(const Sample& sample, Counter busy_cycles);

/// By Nsight Compute's rules, unless half of the time or more is the fixed cost of launching.
Limit limit_of(const LaunchRecord& launch, const DeviceSpec& device);

struct LimitText {
  std::string_view name;     ///< "too few blocks"
  std::string_view meaning;  ///< One line, for a learner.
};

LimitText describe(Limit limit);

}  // namespace warpglass::simt
