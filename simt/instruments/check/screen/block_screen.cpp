#include "simt/instruments/check/screen/block_screen.h"

#include <bit>

namespace warpglass::simt::check {
namespace {

// In entries. Blocks that wait for each other's atomics are resident together, and so get less room each.
constexpr std::size_t kLongestLog = 1 << 14;
constexpr std::size_t kLongestResidentLog = 1 << 10;

}  // namespace

BlockScreen::BlockScreen(KernelScreen& kernel, const exec::Block& block)
    : kernel_(kernel),
      sites_(kernel.sites.by_pc.data()),
      block_(block),
      longest_log_(block.grid.executable.commits ? kLongestResidentLog : kLongestLog),
      shared_(kernel.sites, block.grid) {}

inline KernelScreen::OfWorker& BlockScreen::worker() {
  return kernel_.workers[(block_.in_lockstep ? *block_.warps[0].worker : block_.grid.worker()).index];
}

void BlockScreen::block_started() { shared_.start(); }

void BlockScreen::block_finished() {
  check_latest_copy();
  if (shared_.log.size() != 0) shared_.end_interval(worker().shared);
  flush_global();
}

/// What a store has copied from a variable that was never set stays unwritten, which only the full checker follows.
/// Events come before their effect, so each looks at the store before it.
inline void BlockScreen::check_latest_copy() {
  if (latest_copy_ == nullptr) return;
  if (latest_copy_->left_unwritten_word(latest_copy_->entries()[latest_copy_index_])) doubt();
  latest_copy_ = nullptr;
}

inline AccessLog::Entry& BlockScreen::add(AccessLog& log, Pc pc) {
  if (kernel_.sites.may_store_unset && sites_[pc].copied_words != 0) {
    latest_copy_ = &log;
    latest_copy_index_ = log.size();
  }
  return log.add();
}

inline AccessLog& BlockScreen::shared_log(Action action) {
  check_latest_copy();
  if (shared_.log.size() >= kLongestLog) shared_.end_interval(worker().shared, true);
  shared_.actions |= bit_of(action);
  return shared_.log;
}

// A full log is checked as if it were a separate block. That may cause a false doubt, though seldom where a turn of a
// loop ends, and never a missed race.
inline AccessLog& BlockScreen::global_log(Action action, const exec::AccessPattern& region) {
  if (action != Action::Read && is_seen_by_host(region.region_kind, action == Action::Atomic)) doubt();
  check_latest_copy();
  if (const std::size_t size = global_.size(); size >= longest_log_) {
    const bool ends_turn = action == Action::Read && global_.entries().back().action != Action::Read;
    if (ends_turn || size >= 2 * longest_log_) flush_global();
  }
  interval_writes_ |= action != Action::Read;
  return global_;
}

void BlockScreen::end_global_interval() {
  if (std::exchange(interval_writes_, false)) worker().intervals.check(global_, interval_begin_);
  interval_begin_ = global_.size();
}

void BlockScreen::flush_global() {
  end_global_interval();
  worker().marks.check_block(global_);
  global_.clear();
  interval_begin_ = 0;
}

inline void BlockScreen::log_warp(AccessLog& log, const exec::Warp& warp, Pc pc, const exec::AccessPattern& pattern,
                                  std::uint64_t address, const std::byte* memory) {
  AccessLog::Entry& entry = add(log, pc) = {.warp = static_cast<std::uint8_t>(warp.index),
                                            .shift = sites_[pc].shift,
                                            .action = sites_[pc].action,
                                            .pc = pc,
                                            .address = address,
                                            .allocation = pattern.region_address,
                                            .memory = memory};
  log.set_pattern(entry, pattern);
}

void BlockScreen::access_shared(const exec::Warp& warp, Pc pc, const exec::AccessPattern& pattern, std::uint32_t offset,
                                const std::byte* memory) {
  log_warp(shared_log(sites_[pc].action), warp, pc, pattern, offset, memory);
}

void BlockScreen::access_global(const exec::Warp& warp, Pc pc, const exec::AccessPattern& pattern,
                                std::uint64_t address, const std::byte* memory) {
  log_warp(global_log(sites_[pc].action, pattern), warp, pc, pattern, address, memory);
}

void BlockScreen::access_by_block(Pc pc, const exec::BlockShape& shape, std::uint64_t address,
                                  const std::byte* memory) {
  const Action action = shape.effect == isa::Effect::Load ? Action::Read : Action::Write;
  const exec::AccessPattern* region = shape.space == Space::Shared
                                          ? nullptr
                                          : &block_.warps[0].worker->patterns[block_.grid.executable.steps[pc].pattern];
  add(region == nullptr ? shared_log(action) : global_log(action, *region), pc) = {
      .shift = static_cast<std::uint8_t>(std::countr_zero(shape.bytes)),
      .action = action,
      .pc = pc,
      .address = address,
      .allocation = region == nullptr ? 0 : region->region_address.value,
      .memory = memory,
      .shape = &shape};
}

void BlockScreen::fence(const exec::Warp& warp, Pc pc) {
  using enum AccessLog::Kind;
  const Op& op = block_.grid.program.ops[pc];
  if (op.effect != isa::Effect::CopyGroup || !kernel_.sites.copies) return;
  const bool commits = op.form->variant == isa::Variant::CommitCopies;
  shared_log(Action::Read).add() = {.kind = commits ? CommitCopies : AwaitCopies,
                                    .warp = static_cast<std::uint8_t>(warp.index),
                                    .pc = pc,
                                    .address = commits ? 0 : warp.word(op.source(0))[0]};
}

/// Lanes that have exited may have gone round the op, unless they did so in lockstep, where they would have waited.
void BlockScreen::check_exits(const exec::Warp& warp, LaneMask awaited, Pc pc) const {
  const LaneMask exited = block_.grid.lanes_of(warp.index) & ~warp.live();
  if (!block_.in_lockstep && (exited & awaited) != 0 && !kernel_.regions.bypasses_of(pc).empty()) doubt();
}

void BlockScreen::synchronize_lanes(const exec::Warp& warp, const std::span<const exec::Path>& paths) {
  if (paths.size() != 1) doubt();
  const Pc pc = paths[0].pc;
  const Op& op = block_.grid.program.ops[pc];
  const LaneMask active = paths[0].lanes & (block_.in_lockstep ? kAllLanes : warp.predicate(op.guard));
  if (op.form->variant == isa::Variant::Matrix && active != 0 && active != kAllLanes) doubt();
  const isa::Slot slot = op.operands[op.operand_count - 1];
  const isa::Lanes& masks = warp.word(slot);
  for (LaneMask rest = active; rest != 0;) {
    const LaneMask mask = masks[std::countr_zero(rest)];
    LaneMask agree = active;
    for (unsigned lane = 0; lane < kWarpSize && slot >= 0; ++lane)
      agree &= masks[lane] == mask ? kAllLanes : ~isa::kLaneBits[lane];
    if (agree != (mask & warp.live())) doubt();
    check_exits(warp, mask, pc);
    rest &= ~agree;
    if (op.form->variant != isa::Variant::WarpBarrier || agree != warp.live() || shared_.log.size() == 0) continue;
    if (shared_.log.size() >= 2 * kLongestLog) doubt();
    shared_.log.add() = {.kind = AccessLog::Kind::SyncWarp, .warp = static_cast<std::uint8_t>(warp.index), .pc = pc};
  }
}

void BlockScreen::open_barrier(std::uint32_t barrier, std::uint32_t threads, std::uint32_t waiting) {
  if (waiting == 0) return;
  if (barrier != 0 || threads != 0) doubt();
  check_latest_copy();
  if (!block_.in_lockstep) {
    const Pc pc = block_.warps[std::countr_zero(waiting)].pc();
    for (const exec::Warp& warp : block_.warps) {
      check_exits(warp, kAllLanes, pc);
      for (const exec::Path& path : warp.paths().all()) {
        if (path.wait == exec::Wait::Barrier && path.pc != pc) doubt();
      }
    }
  }
  if (shared_.log.size() != 0) shared_.end_interval(worker().shared);
  end_global_interval();
}

}  // namespace warpglass::simt::check
