// A launch that runs one op at a time, and can go back to any earlier moment by running again from its inputs.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "simt/exec/journal.h"
#include "simt/exec/watchdog.h"
#include "simt/instruments/check/checker.h"
#include "tools/debug/code_map.h"

namespace warpglass::debug {

using simt::LaneMask;
using simt::exec::Warp;

struct WarpId {
  std::uint64_t block = 0;
  std::uint32_t warp = 0;

  auto operator<=>(const WarpId&) const = default;
};

inline WarpId id_of(const Warp& warp) { return {.block = warp.block.index, .warp = warp.index}; }

/// Blocks run in order. The warps of those that have started take turns, a source line each, so that at a breakpoint
/// they stand close together, as on hardware. What runs depends on nothing else, so history need only hold the choices
/// that the user made.
class Machine {
 public:
  /// Ops executed so far.
  using Time = std::uint64_t;
  enum class Company : std::uint8_t { Alone, AllWarps };

  /// `launch` says what to run. `checker` may be null.
  Machine(simt::exec::Grid& launch, simt::check::Checker* checker, const CodeMap& code);

  /// Lets this warp go next, and starts its block if need be.
  void select(WarpId id, Company company);
  /// The warp whose op comes next. Null if there is none: all have finished, or one that runs alone cannot go on.
  [[nodiscard]] Warp* current() const { return current_; }
  /// Executes that op. One that faults does not count.
  void step();
  /// Changes memory as a lane sees it. The range must be valid.
  void write(WarpId id, unsigned lane, std::uint64_t address, std::span<const std::byte> bytes);

  /// Goes back to the start and repeats history up to that time, forgetting the rest. `advance` must call step().
  void replay(Time until, const std::function<void()>& advance);
  void go_back_to(Time time);

  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] const std::optional<simt::KernelError>& fault() const { return fault_; }
  [[nodiscard]] bool finished() const { return resident_.empty() && next_block_ == grid_->block_count(); }
  [[nodiscard]] bool has_started(std::uint64_t block) const { return block < next_block_ || early_.contains(block); }
  [[nodiscard]] std::uint64_t started_blocks() const { return next_block_ + early_.size(); }
  /// Null unless its block has started and not finished.
  [[nodiscard]] Warp* find(WarpId id) const;
  [[nodiscard]] std::vector<std::uint64_t> resident_blocks() const;
  [[nodiscard]] const simt::exec::Grid& grid() const { return *grid_; }
  [[nodiscard]] simt::check::Checker* checker() const { return checker_; }
  /// What its threads have printed so far.
  [[nodiscard]] std::string output() const;

 private:
  struct Write {
    unsigned lane = 0;
    std::uint64_t address = 0;
    std::vector<std::byte> bytes;
  };

  struct Choice {
    WarpId id;
    Company company{};
    Time ops = 0;
    std::optional<Write> write;
  };

  void start();
  void admit(std::uint64_t block);
  void pass_turn(WarpId from);
  void after_op(Warp& warp);
  void look_for_hang();

  simt::exec::Grid& launch_;
  simt::check::Checker* checker_;
  const CodeMap& code_;
  std::optional<simt::exec::Journal> journal_;
  std::optional<simt::exec::Grid> grid_;
  simt::exec::Worker* worker_ = nullptr;
  std::map<std::uint64_t, std::unique_ptr<simt::exec::Block>> resident_;
  std::vector<std::unique_ptr<simt::exec::Block>> spare_;
  std::uint64_t next_block_ = 0;
  std::set<std::uint64_t> early_;  // Started out of order, by the user.
  simt::exec::Watchdog watchdog_;
  std::vector<Choice> history_;
  Warp* current_ = nullptr;
  Time now_ = 0;
  Time last_admission_ = 0;
  std::optional<simt::KernelError> fault_;
};

}  // namespace warpglass::debug
