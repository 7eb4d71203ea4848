#pragma once

#include "simt/instruments/profile/run.h"

namespace warpglass::simt {

/// Cycles from counts and peak rates alone, so that flaws can be weighed against each other in every mode.
/// It only ranks and filters: no figure that a user sees comes from here.
class RoughCost {
 public:
  RoughCost(const LaunchRecord& shape, const DeviceSpec& device);

  [[nodiscard]] double instructions(double count) const { return count / issue_rate_; }
  [[nodiscard]] double passes(double count) const { return count / sms_; }
  [[nodiscard]] double sectors(double count) const { return count / sector_rate_; }
  [[nodiscard]] double float64(const Counters& counters) const;
  [[nodiscard]] double global_atomics(const Counters& counters) const;

  /// All of the above together, as if nothing overlapped.
  [[nodiscard]] double total(const Counters& counters) const;
  /// What so many launches take besides their fixed overhead: as timed, or else the above, or the warps' latencies.
  [[nodiscard]] double work(const Counters& counters, std::uint64_t launches) const;
  [[nodiscard]] double launch_overhead() const;

 private:
  const DeviceSpec& device_;
  double sms_;
  double resident_warps_;
  double issue_rate_;
  double sector_rate_;
};

/// The mean size of the allocations that global atomics went to.
double atomic_target_bytes(const Counters& counters);

}  // namespace warpglass::simt
