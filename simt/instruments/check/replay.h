// Before a launch, some of its blocks are run once more for the checkers alone, and what they wrote is then put back.
// That replay can afford to follow every value, and it runs the debug build, in which the optimiser has hidden nothing.
#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "simt/gpu/launch.h"
#include "simt/instruments/check/checker.h"

namespace warpglass::simt::check {

/// Replays one kernel's launches, as far as a small share of their cost allows.
class Replayer {
 public:
  /// Each new shape of launch may spend `free_instructions`.
  Replayer(const LoadedKernel& kernel, std::uint64_t free_instructions);

  /// For a launch that is about to run.
  void run(const Launch& launch, Checker& checker);
  /// Corrects and completes the findings of the launch, once it has ended.
  void amend(Launch& launch);

 private:
  std::optional<exec::Executable> debug_build_;
  const exec::Executable* code_ = nullptr;  // Null if a replay could find nothing.
  std::uint64_t free_instructions_;
  std::set<LaunchConfig> shapes_;
  std::uint64_t instruction_credit_ = 0;
  std::uint64_t blocks_launched_ = 0;  // Since the last that earned a replay.
  std::int64_t earned_ = 0;        // The kernel's own instructions, less the price of the blocks that were replayed.
  std::vector<Finding> findings_;  // Of the latest replay, which may be that of an earlier launch.
  std::optional<Finding> fault_;
  bool is_current_ = false;
};

}  // namespace warpglass::simt::check
