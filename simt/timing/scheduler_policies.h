// How a warp scheduler chooses among the warps that could issue.
#pragma once

#include <bit>
#include <cstdint>
#include <variant>

#include "simt/arch/spec.h"
#include "simt/timing/policy_choice.h"
#include "simt/timing/warp_slots.h"

namespace warpglass::simt::timing {

/// Stays with one warp until it stalls, then takes the one that has been resident longest.
struct GreedyThenOldest {
  unsigned pick(WarpSet eligible, const Ages& ages) {
    const WarpSet same = eligible & WarpSet{1} << last;
    return last = ages.oldest(same != 0 ? same : eligible);
  }

  unsigned last = 0;
};

/// Takes turns.
struct LooseRoundRobin {
  unsigned pick(WarpSet eligible, const Ages& /*ages*/) {
    const unsigned next = last + 1;
    return last = (next + std::countr_zero(std::rotr(eligible, static_cast<int>(next)))) % 32;
  }

  unsigned last = 31;
};

/// Takes turns within a group of four, and moves on to the next group only when all of them stall, so that groups
/// reach their long waits at different times (Narasiman et al., MICRO 2011).
struct TwoLevel {
  unsigned pick(WarpSet eligible, const Ages& ages) {
    const WarpSet in_group = eligible & WarpSet{0xF} << (turns.last / 4 * 4);
    return turns.pick(in_group != 0 ? in_group : eligible, ages);
  }

  LooseRoundRobin turns;
};

using Policy = std::variant<GreedyThenOldest, LooseRoundRobin, TwoLevel>;

inline Policy make_policy(SchedulerPolicy name) { return choose_policy<Policy>(name); }

}  // namespace warpglass::simt::timing
