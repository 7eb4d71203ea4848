#include "simt/instruments/check/barriers.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace warpglass::simt::check {
namespace {

constexpr const char* kBarrierRule =
    "Every thread of a block must reach the same __syncthreads(), unless it has returned.";

const char* intrinsic_of(const Op& op) {
  if (op.form->variant == isa::Variant::WarpBarrier) return "__syncwarp";
  return op.form->variant == isa::Variant::Shuffle ? "shuffle"
         : op.form->variant == isa::Variant::Vote  ? "vote"
                                                   : "warp-wide operation";
}

}  // namespace

LaneMeeting::LaneMeeting(const exec::Warp& warp, std::span<const exec::Path> paths) {
  for (const exec::Path& path : paths) {
    const Op& op = warp.grid.program.ops[path.pc];
    const isa::Lanes& members = warp.word(op.operands[op.operand_count - 1]);
    const LaneMask active = path.lanes & warp.predicate(op.guard);
    if (lanes == 0) {
      pcs.fill(path.pc);
      masks = members;
    } else {
      isa::for_each_lane(active, [&](unsigned lane) {
        pcs[lane] = path.pc;
        masks[lane] = members[lane];
      });
    }
    lanes |= active;
  }
}

void BarrierCheck::forget_branches() {
  for (std::vector<Passage>& trail : trails_) trail.clear();
}

void BarrierCheck::note_branch(unsigned warp, const Bypass& bypass, LaneMask lanes, LaneMask taken) {
  std::vector<Passage>& trail = trails_[warp];
  if (trail.size() == kLongestTrail) return;
  bool is_new = true;
  for (Passage& passage : trail) {
    if (passage.bypass != &bypass) continue;
    passage.carried_on &= ~lanes;
    if (passage.lanes != lanes || passage.taken != taken) continue;
    ++passage.times;
    is_new = false;
  }
  if (is_new) trail.push_back({.bypass = &bypass, .lanes = lanes, .taken = taken});
}

void BarrierCheck::note_store(unsigned warp, Pc pc, LaneMask lanes) {
  if (trails_[warp].size() == kLongestTrail) return;
  for (Passage& passage : trails_[warp]) {
    if (passage.bypass->is_sequel(pc, launch_.program.ops[pc].line)) passage.carried_on |= lanes;
  }
}

BarrierCheck::Conduct BarrierCheck::conduct_of(unsigned thread, const Bypass* bypass) const {
  const LaneMask lane = isa::kLaneBits[thread % kWarpSize];
  Conduct conduct;
  for (const Passage& passage : trails_[thread / kWarpSize]) {
    if (passage.bypass != bypass || (passage.lanes & lane) == 0) continue;
    ((passage.taken & lane) != 0 ? conduct.taken : conduct.not_taken) += passage.times;
    conduct.carried_on |= bypass->prints || (passage.carried_on & lane) != 0;
  }
  return conduct;
}

// It went a way that the waiting thread did not, and then stored, printed or came round again instead of returning.
std::optional<unsigned> BarrierCheck::find_bypasser(Actor waiter, unsigned warp, LaneMask exited) const {
  LaneMask suspects = 0;
  for (const Passage& passage : trails_[warp]) suspects |= passage.lanes & exited;
  if (suspects == 0 || trails_[waiter.thread / kWarpSize].size() == kLongestTrail) return std::nullopt;
  for (const Bypass* bypass : launch_.regions.bypasses_of(waiter.pc)) {
    const Conduct waits = conduct_of(waiter.thread, bypass);
    for (LaneMask rest = suspects; rest != 0; rest &= rest - 1) {
      const unsigned thread = warp * kWarpSize + std::countr_zero(rest);
      const Conduct left = conduct_of(thread, bypass);
      const bool parted = left.taken > waits.taken || left.not_taken > waits.not_taken;
      const bool came_round =
          bypass->in_loop && left.taken + left.not_taken > std::max<std::uint64_t>(waits.taken + waits.not_taken, 1);
      if (parted && (left.carried_on || came_round)) return thread;
    }
  }
  return std::nullopt;
}

// The outermost branch around the barrier is the one that a thread has come to most often.
std::uint64_t BarrierCheck::round_of(unsigned thread, Pc barrier) const {
  std::uint64_t round = 0;
  for (const Bypass* bypass : launch_.regions.bypasses_of(barrier)) {
    const Conduct conduct = conduct_of(thread, bypass);
    round = std::max(round, conduct.taken + conduct.not_taken);
  }
  return round;
}

// Only for a debug build, since the optimiser copies and rotates loops.
void BarrierCheck::check_rounds(Actor first) {
  const auto is_cut_short = [](const std::vector<Passage>& trail) { return trail.size() == kLongestTrail; };
  if (std::ranges::any_of(trails_, is_cut_short)) return;
  const std::uint64_t round = round_of(first.thread, first.pc);
  for (const exec::Warp& warp : block_.warps) {
    for (const exec::Path& path : warp.paths().all()) {
      if (path.wait != exec::Wait::Barrier || path.pc != first.pc) continue;
      const unsigned thread = warp.index * kWarpSize + std::countr_zero(path.lanes);
      if (round_of(thread, first.pc) == round) continue;
      return report(
          first, kNoPc,
          fmt::format("threads {} and {} meet at this barrier in different rounds of a loop. {}",
                      launch_.findings.thread_name(first.thread), launch_.findings.thread_name(thread), kBarrierRule));
    }
  }
}

void BarrierCheck::report(Actor actor, Pc other, const std::string& message) {
  launch_.findings.add(Kind::Barrier, Severity::Error, actor, other, [&] { return message; });
}

void BarrierCheck::check_barrier(exec::WarpMask waiting) {
  const std::vector<Op>& ops = launch_.program.ops;
  const Findings& names = launch_.findings;
  Actor first{.block = block_.index};
  for (; waiting != 0; waiting &= waiting - 1) {
    const exec::Warp& warp = block_.warps[std::countr_zero(waiting)];
    for (const exec::Path& path : warp.paths().all()) {
      if (path.wait != exec::Wait::Barrier) continue;
      Actor waiter{
          .block = block_.index, .thread = warp.index * kWarpSize + std::countr_zero(path.lanes), .pc = path.pc};
      if (first.pc == kNoPc) first = waiter;
      // The optimiser may copy a barrier, and then only another line is another barrier.
      if (launch_.program.is_unoptimised ? waiter.pc == first.pc : ops[waiter.pc].line == ops[first.pc].line) continue;
      if (ops[waiter.pc].form->variant == isa::Variant::Unaligned && ops[first.pc].form == ops[waiter.pc].form)
        continue;
      if (waiter.pc < first.pc) std::swap(waiter, first);
      return report(first, waiter.pc,
                    fmt::format("thread {} waits at this barrier while thread {} waits at another. {}",
                                names.thread_name(first.thread), names.thread_name(waiter.thread), kBarrierRule));
    }
  }
  for (const exec::Warp& warp : block_.warps) {
    if (first.pc == kNoPc || warp.live() == kAllLanes) continue;
    if (const auto bypasser = find_bypasser(first, warp.index, ~warp.live())) {
      return report(first, kNoPc,
                    fmt::format("thread {} waits at this barrier, but thread {} goes around it and carries on. {}",
                                names.thread_name(first.thread), names.thread_name(*bypasser), kBarrierRule));
    }
  }
  const bool is_aligned = first.pc != kNoPc && ops[first.pc].form->variant != isa::Variant::Unaligned;
  if (is_aligned && launch_.replay == Replay::DebugBuild) check_rounds(first);
}

void BarrierCheck::check_masks(const exec::Warp& warp, const LaneMeeting& meeting) {
  for (LaneMask rest = meeting.lanes; rest != 0;) {
    const unsigned lane = std::countr_zero(rest);
    const LaneMask mask = meeting.masks[lane];
    const Actor actor{.block = block_.index, .thread = warp.index * kWarpSize + lane, .pc = meeting.pcs[lane]};
    const auto complain = [&](const char* about, unsigned culprit) {
      report(actor, kNoPc,
             fmt::format("the mask {:#010x} of this {} {}. A mask must name just the lanes that make the call.", mask,
                         intrinsic_of(launch_.program.ops[actor.pc]), fmt::format(fmt::runtime(about), culprit)));
    };
    if (launch_.program.ops[actor.pc].form->variant == isa::Variant::Matrix && meeting.lanes != kAllLanes) {
      return report(actor, kNoPc,
                    fmt::format("lane {} takes no part in this matrix operation, which needs all 32 lanes of a warp. "
                                "Give a block whole warps, and branch or return only a warp at a time.",
                                std::countr_one(meeting.lanes)));
    }
    LaneMask agree = 0;
    for (unsigned other = 0; other < kWarpSize; ++other)
      agree |= meeting.masks[other] == mask ? isa::kLaneBits[other] : 0;
    agree &= meeting.lanes;

    if (const LaneMask lanes = agree & ~mask)
      return complain("leaves out lane {}, which calls it", std::countr_zero(lanes));
    if (const LaneMask lanes = mask & meeting.lanes & ~agree) {
      return complain("names lane {}, which passes another mask", std::countr_zero(lanes));
    }
    if (const LaneMask lanes = mask & warp.live() & ~meeting.lanes) {
      return complain("names lane {}, which waits elsewhere", std::countr_zero(lanes));
    }
    if (const LaneMask exited = mask & ~warp.live()) {
      const auto bypasser = find_bypasser(actor, warp.index, exited);
      if (bypasser) return complain("names lane {}, which goes around it and carries on", *bypasser % kWarpSize);
    }
    rest &= ~agree;
  }
}

}  // namespace warpglass::simt::check
