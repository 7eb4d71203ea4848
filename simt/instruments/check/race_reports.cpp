// A cell of a single element, whose accesses may not all be ordered.
#include <fmt/core.h>

#include <utility>

#include "simt/instruments/check/race_rules.h"
#include "simt/instruments/check/race_sentence.h"
#include "simt/instruments/check/races.h"

namespace warpglass::simt::check {
namespace {

Distance distance_between(Stamp a, Stamp b) {
  return a.block != b.block ? Distance::Blocks : a.warp() != b.warp() ? Distance::Warps : Distance::Lanes;
}

const char* verb_of(const Site& site) {
  return site.action == Action::Read ? "reads" : site.action == Action::Write ? "writes" : "atomically updates";
}

/// Compilers of tile languages, such as Triton, fix the block's size, and have all the threads that hold a value store
/// it.
bool replicates_stores(const Program& program) { return program.required_block.has_value(); }

bool was_kept(const Cell& cell) { return (cell.kept & isa::kLaneBits[cell.write.lane()]) != 0; }

}  // namespace

bool RaceCheck::races(Stamp earlier, Stamp own, std::uint64_t address) const {
  if (is_stale(earlier) || order_.precedes_thread(earlier, own.thread)) return false;
  // A flag is set after its fence, but whoever has seen it may go on to clear it.
  const Site& site = launch_.sites[earlier.pc];
  const bool is_flag = !site.is_plain && site.action != Action::Read;
  return !(is_flag && site_.is_plain && order_.has_seen(own.warp(), signal_address(in_shared_, own, address)));
}

void RaceCheck::resolve_write(Cell& cell, Stamp own, std::uint64_t address) {
  const LaneMask lane = isa::kLaneBits[own.lane()];
  LaneMask kept = kept_ & lane;
  if (races(cell.write, own, address)) {
    const bool repeats = values_->repeats(own.lane());
    // Where the loads go unreported, it is the stores that show a lost update, even if they agree.
    const bool loses_update = !in_shared_ && replicates_stores(launch_.program) && site_.update != kNoPc &&
                              site_.update == launch_.sites[cell.write.pc].update && !was_kept(cell);
    report(cell.write, own, address, repeats && !loses_update);
    // Where warps each store the same value, each can read it back. One warp's lanes vouch only for each other.
    own.is_echo = repeats;
    if (!repeats) kept = 0;
    if (repeats && (was_kept(cell) || distance_between(cell.write, own) != Distance::Lanes)) kept = lane;
  }
  for (const Stamp other : cell.others) {
    if (races(other, own, address)) report(other, own, address, !other.is_atomic && (kept != 0 || own.is_echo));
  }
  cell = {.write = own, .kept = kept};
}

void RaceCheck::resolve_other(const Cell& cell, Stamp own, std::uint64_t address) {
  if (races(cell.write, own, address)) {
    const bool own_echo = cell.write.is_echo && distance_between(cell.write, own) == Distance::Lanes;
    report(cell.write, own, address, !own.is_atomic && (was_kept(cell) || own_echo));
  }
  for (const Stamp other : cell.others) {
    if (other.is_atomic != own.is_atomic && races(other, own, address)) report(other, own, address, false);
  }
}

void RaceCheck::report(Stamp earlier, Stamp own, std::uint64_t address, bool same_value) {
  // The finding stands at the write whichever came first, so that both orders fold into one.
  const auto rank = [&](Stamp stamp) {
    const Action action = launch_.sites[stamp.pc].action;
    return std::tuple(action == Action::Write, action == Action::Atomic, Pc{stamp.pc});
  };
  const Stamp writer = rank(earlier) > rank(own) ? earlier : own;
  const Stamp other = rank(earlier) > rank(own) ? own : earlier;
  const Conflict conflict{.writer = launch_.sites[writer.pc],
                          .other = launch_.sites[other.pc],
                          .distance = distance_between(earlier, own),
                          .in_shared = in_shared_,
                          .same_value = same_value,
                          .under_lock = order_.was_released(Release::Unlock, earlier, own.warp()),
                          .same_op = writer.pc == other.pc,
                          .read_then_met = distance_between(earlier, own) == Distance::Lanes &&
                                           launch_.sites[earlier.pc].action == Action::Read &&
                                           order_.have_met_since(earlier)};
  if (same_value && in_shared_ && conflict.same_op && replicates_stores(launch_.program)) return;
  // They all load it too, but to global memory only one stores its update. Were there two, their stores would race.
  const bool is_spare_load = !in_shared_ && conflict.distance != Distance::Blocks &&
                             conflict.other.action == Action::Read && is_lost_update(conflict);
  if (is_spare_load && replicates_stores(launch_.program)) return;
  const std::optional<Verdict> verdict = judge(conflict);
  if (!verdict) return;
  Findings& findings = launch_.findings;
  const auto describe = [&] {
    const std::string whose = conflict.distance == Distance::Blocks  ? "block " + findings.block_name(other.block - 1)
                              : conflict.distance == Distance::Warps ? "another warp of that block"
                                                                     : "the same warp";
    const bool may_lack_wait = launch_.sites.has_mbarriers && conflict.distance != Distance::Blocks &&
                               verdict->severity == Severity::Error && !conflict.other.is_mbarrier;
    const char* wait = may_lack_wait ? " A barrier or pipeline orders them only if one arrives after its access, and "
                                       "the other then waits before its own."
                                     : "";
    return to_message({.who = {fmt::format("thread {} of block {}", findings.thread_name(writer.thread),
                                           findings.block_name(writer.block - 1)),
                               fmt::format("thread {} of {}", findings.thread_name(other.thread), whose)},
                       .verb = {verb_of(conflict.writer), verb_of(conflict.other)},
                       .where = launch_.describe(in_shared_, address),
                       .cure = fmt::format("{}{}", verdict->advice, wait)});
  };
  const Actor actor{writer.block - 1, writer.thread, writer.pc};
  if (verdict->once) {
    if (!launch_.lockstep) launch_.lockstep = {actor.pc, other.pc};
    const auto [store, second] = *launch_.lockstep;
    return findings.add(Kind::Race, verdict->severity, {actor.block, actor.thread, store}, second, describe);
  }
  // The pair that is hardest to order tells the cure: __syncwarp() is no help if other warps race too.
  findings.add(Kind::Race, verdict->severity, actor, other.pc, describe,
               static_cast<int>(conflict.distance) + (is_lost_update(conflict) ? 3 : 0));
}

void RaceCheck::report_unchecked() {
  launch_.findings.add(Kind::Unchecked, Severity::Warning, {stamp_.block - 1, first_thread_, stamp_.pc}, kNoPc, [&] {
    return fmt::format(
        "the race checker's memory is full, so from this block on some accesses of this line went unchecked for races, "
        "the first to {}. A smaller input would be checked whole.",
        launch_.describe(in_shared_, begin_));
  });
}

}  // namespace warpglass::simt::check
