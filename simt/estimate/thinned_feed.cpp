#include "simt/estimate/thinned_feed.h"

#include <algorithm>
#include <span>

namespace warpglass::simt::estimate {
namespace {

using exec::Warp;

// What is dropped is charged at the rate of the moment, so a thinned block must not run far ahead.
constexpr std::size_t kThinnedBacklog = timing::BlockFeed::kBacklog / 8;
constexpr std::size_t kLongestTurn = timing::BlockFeed::kBacklog * 4;
constexpr std::size_t kMostLinesOfWarp = 2048;
constexpr std::uint64_t kOpsDroppedAtOnce = 64;

bool is_live(const Warp& warp) { return warp.state() != Warp::State::Exited; }

}  // namespace

ThinnedFeed::Mark::Mark(const exec::Records& records)
    : segments(records.segments.size()),
      accesses(records.accesses.size()),
      lines(records.lines.size()),
      last(records.segments.empty() ? exec::Segment{} : records.segments.back()) {}

void ThinnedFeed::start(std::uint64_t block, std::uint32_t sm, exec::Worker& worker) {
  BlockFeed::start(block, sm, worker);
  ops_at_barrier_ = 0;
}

void ThinnedFeed::run_block(exec::Worker& worker) {
  BlockFeed::run_block(worker);
  marks_.clear();  // The records are about to be read, so a turn that has not ended is kept.
}

void ThinnedFeed::run_warp(Warp& warp, exec::Worker& worker) {
  if (plan.period == 0) return BlockFeed::run_warp(warp, worker);
  while (warp.state() == Warp::State::Running &&
         warp.records->size() < (marks_.empty() ? kThinnedBacklog : kLongestTurn)) {
    advance(warp, worker);
    thin_alone(warp, worker);
  }
}

bool ThinnedFeed::advance(Warp& warp, exec::Worker& worker) {
  const std::uint64_t before = warp.block.barriers_opened;
  warp.run(worker, 1);
  if (warp.block.barriers_opened == before) return warp.state() == Warp::State::Running;
  thin_together(warp.block);
  return false;
}

std::uint64_t ThinnedFeed::end_of_drop(std::uint64_t ops) const {
  return ops % plan.period < plan.kept ? 0 : round_up(ops, plan.period);
}

void ThinnedFeed::drop(Warp& warp, const Mark& mark, bool is_last) {
  exec::Records& records = *warp.records;
  const exec::LineAccess* next = records.lines.data() + mark.lines;
  for (const exec::AccessRecord& record : std::span(records.accesses).subspan(mark.accesses)) {
    const bool written = warp.grid.program.ops[record.pc].effect != isa::Effect::Load;
    for (const exec::LineAccess* end = next + record.lines; next != end; ++next) {
      if (record.space == Space::Global) dropped_lines.push_back({next->line, next->sectors, written, is_last});
    }
  }
  if (dropped_lines.size() > kMostLinesOfWarp * warp.block.warps.size())
    dropped_lines.erase(dropped_lines.begin(), dropped_lines.begin() + std::ssize(dropped_lines) / 2);

  for (const exec::Segment& segment : std::span(records.segments).subspan(mark.segments))
    dropped_instructions += code_.at(segment.end) - code_.at(segment.first);
  records.segments.resize(mark.segments);
  records.accesses.resize(mark.accesses);
  records.lines.resize(mark.lines);
  if (records.segments.empty()) return;
  dropped_instructions += code_.at(records.segments.back().end) - code_.at(mark.last.end);
  records.segments.back() = mark.last;
}

void ThinnedFeed::thin_together(exec::Block& block) {
  const auto leader = std::ranges::find_if(block.warps, is_live);
  if (leader == block.warps.end()) return marks_.clear();
  ops_at_barrier_ = leader->executed();
  if (marks_.empty()) {
    drop_until_ = end_of_drop(leader->executed());
    marked_pc_ = leader->pc();
  } else if (leader->pc() == marked_pc_) {
    for (Warp& warp : block.warps) {
      if (is_live(warp)) drop(warp, marks_[warp.index], leader->executed() >= drop_until_);
    }
    marks_.clear();
  } else {
    return;
  }
  if (leader->executed() >= drop_until_) return;
  for (const Warp& warp : block.warps) marks_.emplace_back(*warp.records);
}

void ThinnedFeed::thin_alone(Warp& warp, exec::Worker& worker) {
  if (!marks_.empty() || warp.executed() < ops_at_barrier_ + plan.period) return;
  if (warp.state() != Warp::State::Running) return;
  for (const std::uint64_t until = end_of_drop(warp.executed()); warp.executed() < until;) {
    const Mark mark(*warp.records);
    // The last turns go one by one, so that every warp stops at the same one.
    const std::uint64_t bulk = until - warp.executed() > 4 * kOpsDroppedAtOnce ? kOpsDroppedAtOnce : 0;
    for (const std::uint64_t end = warp.executed() + bulk; warp.executed() < end;) {
      if (!advance(warp, worker)) return;
    }
    for (bool has_turned = false; !has_turned;) {
      const Pc before = warp.pc();
      if (warp.records->size() >= kLongestTurn || !advance(warp, worker)) return;
      has_turned = warp.pc() <= before;
    }
    drop(warp, mark, warp.executed() >= until);
  }
}

}  // namespace warpglass::simt::estimate
