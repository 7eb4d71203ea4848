// Finds races, unwritten reads and misuse of barriers. docs/checks.md says what counts as which.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "simt/check/written_memory.h"
#include "simt/exec/monitor.h"

namespace warpglass::simt::check {

/// What a replay runs; see replay.h.
enum class Replay : std::uint8_t { None, SameBuild, DebugBuild };

/// The checkers of one device.
class Checker {
 public:
  static constexpr std::uint64_t kShadowBytes = std::uint64_t{1} << 30;

  /// Accesses to global memory are remembered in at most `shadow_bytes`.
  explicit Checker(const DeviceMemory& memory, std::uint64_t shadow_bytes = kShadowBytes);
  ~Checker();

  WrittenMemory& written();

  /// Gives the monitors for the launch's blocks, which must all run on one thread. `program` must outlive the checker.
  exec::MonitorFactory begin_launch(const Program& program, const LaunchConfig& config);
  // For the debugger, while a launch runs.
  /// Before its first block: remembers what has been written so far.
  void allow_restart();
  /// Forgets all that it has seen of the launch. The factory of monitors stays good.
  void restart_launch();
  /// Takes the findings that are new since the last call, which their repeats are not.
  std::vector<Finding> take_news();

  /// What they found, however the launch ended.
  std::vector<Finding> end_launch();

  /// The same for a replay, whose writes are forgotten at its end.
  exec::MonitorFactory begin_replay(const Program& program, const LaunchConfig& config, Replay kind);
  std::vector<Finding> end_replay();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpglass::simt::check
