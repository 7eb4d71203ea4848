#pragma once

#include <algorithm>
#include <array>
#include <optional>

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

  /// The warp's next instruction can go to `pipe` from cycle `ready_at`.
  void expect(unsigned warp, Pipe pipe, Cycles ready_at) {
    pipe_of_[warp] = pipe;
    ready_at_[warp] = ready_at;
    waiting_ |= WarpSet{1} << warp;
    next_wake_ = std::min(next_wake_, ready_at);
    next_event = std::min(next_event, ready_at);
  }

  struct Choice {
    unsigned warp;
    Cycles throttled;  ///< Cycles for which it was ready and its pipe was busy.
  };

  std::optional<Choice> choose(Cycles now) {
    if (now >= next_wake_) wake(now);
    WarpSet eligible = 0;
    for (const PipeState& pipe : pipes_) eligible |= pipe.free_at <= now ? pipe.ready : 0;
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
    Cycles next = next_wake_;
    for (const PipeState& pipe : pipes_) next = std::min(next, pipe.ready != 0 ? pipe.free_at : kNever);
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

  void wake(Cycles now) {
    WarpSet woken = 0;
    Cycles next = kNever;
    isa::for_each_lane(waiting_, [&](unsigned warp) {
      const bool due = ready_at_[warp] <= now;
      woken |= static_cast<WarpSet>(due) << warp;
      next = std::min(next, ready_at_[warp] | -static_cast<Cycles>(due));
    });
    next_wake_ = next;
    waiting_ &= ~woken;
    isa::for_each_lane(woken, [&](unsigned warp) {
      PipeState& pipe = state_of(pipe_of_[warp]);
      pipe.ready |= WarpSet{1} << warp;
      closed_when_ready_[warp] = pipe.closed_cycles - (std::max(pipe.free_at, ready_at_[warp]) - ready_at_[warp]);
    });
  }

  std::array<PipeState, kPipes> pipes_;
  WarpSet waiting_ = 0;
  Cycles next_wake_ = kNever;
  Policy policy_;
  std::array<Pipe, 32> pipe_of_{};
  std::array<Cycles, 32> ready_at_{};
  std::array<Cycles, 32> closed_when_ready_{};
  std::array<std::uint64_t, 32> arrival_order_{};
  std::uint64_t arrivals_ = 0;
};

}  // namespace warpglass::simt::timing
