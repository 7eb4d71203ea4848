// What follows when a launch's branches or addresses depend on values that a forecast has left out.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "simt/estimate/reach.h"
#include "simt/exec/control_slice.h"

namespace warpglass::simt::estimate {

/// Such a launch takes the course that zeros give it, which need not be the real one.
class UncomputedSteering {
 public:
  /// The first load that steers the launch by such a value, if any does.
  static std::optional<Pc> find(const Launch& launch, const Reach& reach);
  /// Whether every load that steers it reads only such values, or a few true zeros, as a cleared counter is. Its course
  /// is then the same each time.
  static bool is_by_zeros(const Launch& launch, const Reach& reach);
  /// To be thrown in place of a fault or a hang that those zeros may have caused.
  static KernelError cannot_go_on(const Launch& launch, Pc load);

  /// Gives the launch a finding, and returns all that it might have written on another course.
  std::vector<AddressRange> account_for(Launch& launch, const Reach& reach, Pc load);

 private:
  struct Slices {
    exec::Slice addresses;
    exec::Slice store_targets;
  };

  std::map<const Program*, Slices> slices_;
  std::optional<Finding> of_libraries_;
};

}  // namespace warpglass::simt::estimate
