// Before a launch, some of its blocks are run once more for the checkers alone, and what they wrote is then put back.
// That replay can afford to follow every value, and it runs the debug build, in which the optimiser has hidden nothing.
#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "simt/check/checker.h"
#include "simt/exec/grid.h"

namespace warpglass::simt::check {

/// Whether a replay of the very same build can find anything.
bool may_have_undefined_values(const Program& program);

/// Replays one kernel's launches, as far as a small share of their cost allows.
class Replayer {
 public:
  /// Each new shape of launch may spend `free_instructions`. `code` must outlive this.
  Replayer(const exec::Executable& code, Replay kind, std::uint64_t free_instructions)
      : code_(code), kind_(kind), free_instructions_(free_instructions) {}

  /// For a launch that is about to run in the `real` environment.
  void run(const LaunchConfig& config, const Occupancy& occupancy, std::span<const std::byte> parameters,
           const exec::Environment& real, Checker& checker);
  /// The launch's own findings, corrected and completed. `fault` is what ended it, or null.
  [[nodiscard]] std::vector<Finding> with_replayed(std::vector<Finding> launched, const Finding* fault) const;
  /// The launch's fault, or the replay's if that tells the same one better.
  [[nodiscard]] const Finding& better_told(const Finding& fault) const;

 private:
  const exec::Executable& code_;
  Replay kind_;
  std::uint64_t free_instructions_;
  std::set<LaunchConfig> shapes_;
  std::uint64_t instruction_credit_ = 0;
  std::uint64_t blocks_launched_ = 0;  // Since the last that earned a replay.
  std::vector<Finding> findings_;      // Of the latest replay, which may be that of an earlier launch.
  std::optional<Finding> fault_;
  bool is_current_ = false;
};

}  // namespace warpglass::simt::check
