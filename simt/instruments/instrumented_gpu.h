#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "simt/gpu/gpu.h"
#include "simt/instruments/options.h"
#include "simt/instruments/profile/run.h"
#include "simt/instruments/recording/array_description.h"

namespace warpglass::simt {

class StepRecorder;
namespace check {
class Checker;
}

/// A device with the policy and the instruments that its options ask for. This is what users' programs drive.
class InstrumentedGpu : public Gpu {
 public:
  explicit InstrumentedGpu(const DeviceOptions& options);

  /// Adds the instruments that the files which these options ask for need.
  void start_recording(const SimulationOptions& wanted);
  /// Those that the report needs. `step` is as SimulationOptions::step.
  void record_detail(std::string_view step = {});
  /// Tells the report what an allocation holds.
  void describe_array(DeviceAddress allocation, ArrayDescription description) {
    arrays_[allocation] = std::move(description);
  }
  /// Calls the function for every op of later launches, in place of the one before. An empty one turns that off.
  void observe(WarpObserver observer);

  /// What it has done so far, with the peak of its memory up to this call.
  Run& run();
  /// Returns that, and begins another. Memory, caches and the clock stay as they are.
  Run restart_run();

  /// A framework tells this of the blocks that its own allocator hands out, and of what they hold.
  StepRecorder& steps() { return *steps_; }

  /// What the checkers found in the latest launch.
  [[nodiscard]] const std::vector<Finding>& last_findings() const;
  /// A finding, with no line yet, if the checkers know that a part of the range has never been written.
  std::optional<Finding> check_copy_to_host(DeviceAddress from, std::size_t bytes);
  /// For an allocator that hands an allocation out again.
  void forget_writes(DeviceAddress allocation);
  /// For one that the checkers will not see being filled.
  void assume_written(DeviceAddress allocation);

 private:
  class Profiler;
  class FunctionObserver;

  std::shared_ptr<check::Checker> checker_;  // Null unless all checks are on.
  std::shared_ptr<Profiler> profiler_;
  std::shared_ptr<StepRecorder> steps_;
  std::shared_ptr<FunctionObserver> observer_;
  ArrayDescriptions arrays_;
};

}  // namespace warpglass::simt
