#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>

#include "simt/timing/machine_code.h"
#include "simt/timing/scheduler_policies.h"
#include "simt/timing/warp_slots.h"

namespace warpglass::simt::timing {

inline constexpr Cycles kNever = ~Cycles{0} >> 8;

/// Issues at most one instruction a cycle, from a warp whose operands are ready to a pipe that is free.
/// It is asked only at the cycles when that succeeds, and now and then to refresh its countdowns.
class WarpScheduler {
 public:
  WarpScheduler(SchedulerPolicy policy, unsigned slots)
      : policy_(make_policy(policy)), rows_used_(ceil_div(slots, kSlotsInRow)) {}

  void admit(unsigned warp) { ages_.admit(warp); }

  /// The warp's next instruction can go to `pipe` from cycle `ready_at`, which is after the last `choose`.
  void expect(unsigned warp, Pipe pipe, Cycles ready_at) {
    const Cycles opens = pipes_[index_of(pipe)].free_at;
    Countdowns& row = rows_[warp / kSlotsInRow];
    row.operands.put(warp % kSlotsInRow, countdown_to(ready_at));
    row.pipe_closed.put(warp % kSlotsInRow, countdown_to(opens));
    row.pipe.put(warp % kSlotsInRow, index_of(pipe));
    row.throttled.put(warp % kSlotsInRow, 0);
    ready_at_[warp] = ready_at;
    expected_ |= WarpSet{1} << warp;
    next_event = std::min({next_event, std::max({ready_at, opens, time_}), refresh_at_});
  }

  struct Choice {
    unsigned warp;
    Cycles throttled;  ///< Cycles for which it was ready and its pipe was busy.
  };

  /// At `next_event`. If it chooses a warp, `occupy` must follow.
  std::optional<Choice> choose(Cycles now) {
    if (now == refresh_at_) [[unlikely]] {
      refresh();
      return std::nullopt;
    }
    const Row elapsed = Row::all(now + 1 - std::exchange(time_, now + 1));
    WarpSet eligible = 0;
    for_rows([&](Countdowns& row, unsigned first) {
      eligible |= (max(row.operands, row.pipe_closed) < elapsed).set() << first;
      row.pass(elapsed);
    });
    const unsigned warp = std::visit([&](auto& policy) { return policy.pick(eligible, ages_); }, policy_);
    Cycles throttled = rows_[warp / kSlotsInRow].throttled.get(warp % kSlotsInRow);
    if ((throttled_long_ >> warp & 1) != 0) [[unlikely]] {
      throttled += std::exchange(throttled_before_[warp], 0);
      throttled_long_ &= ~(WarpSet{1} << warp);
    }
    expected_ &= ~(WarpSet{1} << warp);
    return Choice{.warp = warp, .throttled = throttled};
  }

  /// After the issue that was chosen, the pipe takes no other before `free_at`.
  void occupy(Pipe which, Cycles free_at) {
    PipeState& pipe = pipes_[index_of(which)];
    pipe.free_at = free_at;
    pipe.busy_cycles += free_at + 1 - time_;
    const Row closed = Row::all(countdown_to(free_at));
    const Row same = Row::all(index_of(which));
    for_rows([&](Countdowns& row, unsigned first) {
      row.operands = max(row.operands, Row::of(~expected_ >> first) & Row::all(kLongest));
      row.pipe_closed = max(row.pipe_closed, (row.pipe == same) & closed);
    });
    plan_next_event();
  }

  [[nodiscard]] Cycles busy_cycles(Pipe which) const { return pipes_[index_of(which)].busy_cycles; }

  Cycles next_event = kNever;

 private:
  // A countdown holds kLongest at most, and stands there for an empty slot. They are set anew before one runs out.
  static constexpr Cycles kLongest = INT16_MAX;
  static constexpr Cycles kRefreshInterval = kLongest - 1;

  /// In cycles from `time_`.
  struct Countdowns {
    Row operands = Row::all(kLongest);
    Row pipe_closed;
    Row pipe;
    Row throttled;

    void pass(Row cycles) {
      throttled = throttled + (min(pipe_closed, cycles) - operands);
      operands = operands - cycles;
      pipe_closed = pipe_closed - cycles;
    }
  };

  struct PipeState {
    Cycles free_at = 0;
    Cycles busy_cycles = 0;
  };

  static unsigned index_of(Pipe pipe) { return static_cast<unsigned>(pipe); }
  [[nodiscard]] unsigned countdown_to(Cycles cycle) const { return std::min(std::max(cycle, time_) - time_, kLongest); }

  template <class Visit>
  void for_rows(Visit visit) {
    visit(rows_[0], 0);
    if (rows_used_ > 1) visit(rows_[1], kSlotsInRow);
  }

  void plan_next_event() {
    Row soonest = Row::all(kLongest);
    for_rows([&](const Countdowns& row, unsigned) { soonest = min(soonest, max(row.operands, row.pipe_closed)); });
    next_event = expected_ == 0 ? kNever : std::min(time_ + soonest.least(), refresh_at_);
  }

  [[gnu::noinline]] void refresh() {
    const Row elapsed = Row::all(refresh_at_ - std::exchange(time_, refresh_at_));
    refresh_at_ += kRefreshInterval;
    next_event = kNever;
    auto passed = std::exchange(rows_, {});
    for (Countdowns& row : passed) row.pass(elapsed);
    isa::for_each_lane(expected_, [&](unsigned warp) {
      const Countdowns& row = passed[warp / kSlotsInRow];
      throttled_before_[warp] += row.throttled.get(warp % kSlotsInRow);
      expect(warp, static_cast<Pipe>(row.pipe.get(warp % kSlotsInRow)), ready_at_[warp]);
    });
    throttled_long_ = expected_;
  }

  Cycles time_ = 0;  // The first cycle that has not been decided.
  Cycles refresh_at_ = kRefreshInterval;
  WarpSet expected_ = 0;
  WarpSet throttled_long_ = 0;  // Those with an entry in throttled_before_.
  Policy policy_;
  unsigned rows_used_;
  std::array<PipeState, kPipes> pipes_;
  Ages ages_;
  std::array<Countdowns, kMostWarpSlots / kSlotsInRow> rows_;
  std::array<Cycles, kMostWarpSlots> ready_at_{};
  std::array<Cycles, kMostWarpSlots> throttled_before_{};  // The last refresh.
};

}  // namespace warpglass::simt::timing
