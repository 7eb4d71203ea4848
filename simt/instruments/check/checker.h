// Finds races, unwritten reads and misuse of barriers. docs/checks.md says what counts as which.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "simt/compile/program.h"
#include "simt/exec/device_memory.h"
#include "warpglass/instrument.h"

namespace warpglass::simt::check {

/// What a replay runs; see replay.h.
enum class Replay : std::uint8_t { None, SameBuild, DebugBuild };

/// The checkers of one device.
class Checker final : public Instrument {
 public:
  static constexpr std::uint64_t kShadowBytes = std::uint64_t{1} << 30;

  /// Nothing is replayed if `replay_instructions` is 0. Accesses to global memory are remembered in `shadow_bytes`.
  Checker(const DeviceMemory& memory, std::uint64_t replay_instructions, std::uint64_t shadow_bytes = kShadowBytes);
  ~Checker() override;

  void launch_starting(Launch& launch) override;
  void launch_ended(Launch& launch) override;
  std::function<void()> set_launch_aside() override;
  void transferred(const Transfer& transfer) override;
  std::unique_ptr<Instrument> instrument_for(const exec::Block& block) override;

  std::optional<Finding> check_copy_to_host(DeviceAddress from, std::size_t bytes);
  void forget_writes(DeviceAddress allocation);
  /// Of the whole allocation or tensor that holds the address, if there is one.
  void assume_written(DeviceAddress address);

  /// From here on it checks the blocks of any grid that it is attached to. `program` must outlive the checker.
  /// What a replay writes is forgotten at its end.
  void begin_launch(const Program& program, const LaunchConfig& config, Replay replay = Replay::None,
                    std::uint64_t shadow_bytes = kShadowBytes);
  /// What it found, however the launch ended.
  std::vector<Finding> end_launch();

  // For the debugger, while a launch runs.
  /// Before its first block: remembers what has been written so far.
  void allow_restart();
  /// Forgets all that it has seen of the launch.
  void restart_launch();
  /// Takes the findings that are new since the last call, which their repeats are not.
  std::vector<Finding> take_news();

  bool screens = true;  ///< Whether a launch is first given to the screen; see screen/kernel_screen.h.

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace warpglass::simt::check
