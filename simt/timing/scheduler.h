#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <utility>

#include "simt/timing/machine_code.h"
#include "simt/timing/scheduler_policies.h"

namespace warpglass::simt::timing {

inline constexpr Cycles kNever = ~Cycles{0} >> 8;

/// Issues at most one instruction a cycle, from a warp whose operands are ready to a pipe that is free.
/// It is asked only at cycles when that might succeed.
class Scheduler {
 public:
  explicit Scheduler(SchedulerPolicy policy) : policy_(make_policy(policy)) {}

  void admit(unsigned warp) { arrival_order_[warp] = arrivals_++; }

  /// The warp's next instruction can go to `pipe` from cycle `ready_at`, which is after the last `choose`.
  void expect(unsigned warp, Pipe pipe, Cycles ready_at) {
    pipe_of_[warp] = pipe;
    ready_at_[warp] = ready_at;
    if (ready_at - wheel_time_ < kWheelCycles) {
      wheel_[ready_at % kWheelCycles] |= WarpSet{1} << warp;
      wheel_filled_ |= std::uint64_t{1} << (ready_at - wheel_time_);
    } else {
      far_ |= WarpSet{1} << warp;
      next_far_ = std::min(next_far_, ready_at);
    }
    next_event = std::min(next_event, ready_at);
  }

  struct Choice {
    unsigned warp;
    Cycles throttled;  ///< Cycles for which it was ready and its pipe was busy.
  };

  std::optional<Choice> choose(Cycles now) {
    wake(now);
    WarpSet eligible = 0;
    for (const PipeState& pipe : pipes_) eligible |= pipe.ready & -static_cast<WarpSet>(pipe.free_at <= now);
    if (eligible == 0) return std::nullopt;
    const unsigned warp = std::visit([&](auto& policy) { return policy.pick(eligible, arrival_order_); }, policy_);
    PipeState& pipe = state_of(pipe_of_[warp]);
    pipe.ready &= ~(WarpSet{1} << warp);
    return Choice{.warp = warp, .throttled = pipe.closed_cycles - closed_when_ready_[warp]};
  }

  /// After an issue at `now`, the pipe takes no other before `free_at`.
  void occupy(Pipe which, Cycles now, Cycles free_at) {
    PipeState& pipe = state_of(which);
    pipe.free_at = free_at;
    pipe.closed_cycles += free_at - now - 1;
    ++pipe.issues;
  }

  void plan_next_event(Cycles now) {
    Cycles next = wheel_filled_ != 0 ? std::min(next_far_, now + std::countr_zero(wheel_filled_)) : next_far_;
    for (const PipeState& pipe : pipes_) next = std::min(next, pipe.free_at | -static_cast<Cycles>(pipe.ready == 0));
    next_event = std::max(next, now + 1);
  }

  [[nodiscard]] Cycles busy_cycles(Pipe which) const {
    const PipeState& pipe = pipes_[static_cast<std::size_t>(which)];
    return pipe.closed_cycles + pipe.issues;
  }

  Cycles next_event = kNever;

 private:
  struct PipeState {
    Cycles free_at = 0;
    Cycles closed_cycles = 0;  ///< In all, up to free_at. Differences of this tell how long a warp was throttled.
    std::uint64_t issues = 0;
    WarpSet ready = 0;
  };

  PipeState& state_of(Pipe pipe) { return pipes_[static_cast<std::size_t>(pipe)]; }

  WarpSet take_far(Cycles now) {
    WarpSet due = 0;
    next_far_ = kNever;
    isa::for_each_lane(far_, [&](unsigned warp) {
      const bool ready = ready_at_[warp] <= now;
      due |= static_cast<WarpSet>(ready) << warp;
      next_far_ = std::min(next_far_, ready_at_[warp] | -static_cast<Cycles>(ready));
    });
    far_ &= ~due;
    return due;
  }

  void wake(Cycles now) {
    // No cycle with a warp in the wheel is skipped, so only this one's can be due.
    WarpSet woken = std::exchange(wheel_[now % kWheelCycles], 0);
    wheel_filled_ = wheel_filled_ >> (now - wheel_time_) % kWheelCycles & ~std::uint64_t{1};
    wheel_time_ = now;
    if (now >= next_far_) woken |= take_far(now);
    isa::for_each_lane(woken, [&](unsigned warp) {
      PipeState& pipe = state_of(pipe_of_[warp]);
      pipe.ready |= WarpSet{1} << warp;
      closed_when_ready_[warp] = pipe.closed_cycles - (std::max(pipe.free_at, ready_at_[warp]) - ready_at_[warp]);
    });
  }

  std::array<PipeState, kPipes> pipes_;
  // Warps that wait less than kWheelCycles are filed under their cycle, which saves searching for them.
  static constexpr Cycles kWheelCycles = 64;
  Cycles wheel_time_ = 0;
  std::uint64_t wheel_filled_ = 0;  // Bit i stands for wheel_time_ + i.
  WarpSet far_ = 0;
  Cycles next_far_ = kNever;
  std::array<WarpSet, kWheelCycles> wheel_{};
  Policy policy_;
  std::array<Pipe, 32> pipe_of_{};
  std::array<Cycles, 32> ready_at_{};
  std::array<Cycles, 32> closed_when_ready_{};
  std::array<std::uint64_t, 32> arrival_order_{};
  std::uint64_t arrivals_ = 0;
};

}  // namespace warpglass::simt::timing
