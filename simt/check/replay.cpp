#include "simt/check/replay.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <ranges>

#include "simt/check/block_checker.h"
#include "simt/check/reconcile.h"
#include "simt/exec/functional.h"
#include "simt/exec/memory_access.h"
#include "simt/exec/observer.h"

namespace warpglass::simt::check {
namespace {

constexpr std::uint64_t kBlocksPerReplayed = 64;
constexpr std::size_t kMostFreeShapes = 16;
constexpr std::uint64_t kLongestBlock =
    20'000'000;                              // In instructions, so that an endless loop is not waited for twice.
constexpr std::uint64_t kSetUpCost = 2'000;  // Likewise.

struct ReplayEnds : std::exception {};

/// Shows each op to its block's checker, stops when the budget is spent, and undoes every store when it is destroyed.
class ReplayObserver final : public exec::Observer {
 public:
  ReplayObserver(std::uint64_t& credit, std::uint64_t paid_blocks) : credit_(credit), paid_blocks_(paid_blocks) {}
  ReplayObserver(const ReplayObserver&) = delete;
  ReplayObserver& operator=(const ReplayObserver&) = delete;
  ~ReplayObserver() override {
    for (const Overwritten& entry : std::views::reverse(undo_log_))
      std::memcpy(entry.at, entry.old.data(), entry.bytes);
  }

  void executing(const exec::Warp& warp, Pc pc, LaneMask lanes) override {
    if (warp.block.index != block_) blocks_.insert(block_ = warp.block.index);
    if (blocks_.size() > paid_blocks_ || warp.block.executed > kLongestBlock) {
      if (credit_ == 0) throw ReplayEnds();
      --credit_;
    }
    static_cast<BlockChecker&>(*warp.block.monitor).executing(warp, pc, lanes);
    const Op& op = warp.grid.program.ops[pc];
    const bool writes = op.effect == isa::Effect::Store || op.effect == isa::Effect::Atomic;
    if (writes && !has_32_bit_addresses(op.access.space))
      isa::for_each_lane(lanes, [&](unsigned lane) { keep(warp, exec::place_of(warp, op, lane), op.access.bytes); });
  }

 private:
  struct Overwritten {
    std::byte* at;
    std::array<std::byte, 16> old;
    std::size_t bytes;
  };
  static constexpr std::size_t kLongestLog = 1 << 20;

  void keep(const exec::Warp& warp, exec::Place place, unsigned bytes) {
    if (place.space != Space::Global) return;
    if (target_ == nullptr || !target_->holds(place.address, bytes))
      target_ = warp.grid.environment.memory.find(place.address);
    if (target_ == nullptr || !target_->holds(place.address, bytes)) return;
    // The host's own threads may be watching those for a flag.
    const bool is_hosts = target_->kind == MemoryKind::Pinned || target_->kind == MemoryKind::Registered;
    if (is_hosts || undo_log_.size() == kLongestLog) throw ReplayEnds();
    Overwritten& entry = undo_log_.emplace_back();
    entry.at = target_->data + (place.address - target_->address);
    entry.bytes = bytes;
    std::memcpy(entry.old.data(), entry.at, bytes);
  }

  std::uint64_t& credit_;
  std::uint64_t paid_blocks_;
  std::set<std::uint64_t> blocks_;
  std::uint64_t block_ = ~std::uint64_t{0};
  const Allocation* target_ = nullptr;
  std::vector<Overwritten> undo_log_;
};

/// The first block and the last come before the others, since most bugs are at the edges.
std::vector<std::pair<std::uint64_t, std::uint64_t>> block_ranges(const exec::Executable& code, std::uint64_t blocks) {
  if (blocks < 3 || code.waits_on_other_blocks) return {{0, blocks}};
  return {{0, 1}, {blocks - 1, blocks}, {1, blocks - 1}};
}

/// A debug build needs more stack, and has other clocks, so its other faults prove nothing.
bool is_bad_access(const Finding& fault) {
  return fault.kind == "out-of-bounds" || fault.kind == "use-after-free" || fault.kind == "misaligned";
}

}  // namespace

bool may_have_undefined_values(const Program& program) {
  return program.local_bytes != 0 || !program.unset_words.empty() ||
         std::ranges::any_of(program.ops, [](const Op& op) { return op.form->variant == isa::Variant::Shuffle; });
}

void Replayer::run(const LaunchConfig& config, const Occupancy& occupancy, std::span<const std::byte> parameters,
                   const exec::Environment& real, Checker& checker) {
  if (shapes_.size() < kMostFreeShapes && shapes_.insert(config).second) instruction_credit_ = free_instructions_;
  blocks_launched_ += config.grid.volume();
  const std::uint64_t paid_blocks = blocks_launched_ / kBlocksPerReplayed;
  blocks_launched_ %= kBlocksPerReplayed;
  fault_.reset();
  is_current_ = paid_blocks != 0 || instruction_credit_ > kSetUpCost;
  if (!is_current_) return;
  instruction_credit_ -= std::min(instruction_credit_, kSetUpCost);

  const exec::MonitorFactory monitor = checker.begin_replay(code_.program, config, kind_);
  try {
    ReplayObserver observer(instruction_credit_, paid_blocks);
    for (const auto& [first, end] : block_ranges(code_, config.grid.volume())) {
      exec::Grid grid(code_, config, occupancy, parameters,
                      {.device = real.device,
                       .memory = real.memory,
                       .interrupted = real.interrupted,
                       .max_instructions = real.max_instructions,
                       .clock = real.clock,
                       .monitor = monitor,
                       .observers = {&observer},
                       .most_blocks = end});
      if (monitor) exec::run_functional(grid, first);
    }
  } catch (const KernelError& error) {
    if (is_bad_access(error.finding())) fault_ = error.finding();
  } catch (const Error&) {       // NOLINT(bugprone-empty-catch): the launch itself meets Ctrl-C or the limit.
  } catch (const ReplayEnds&) {  // NOLINT(bugprone-empty-catch): what was found so far stands.
  }
  findings_ = checker.end_replay();
  std::erase_if(findings_, [](const Finding& finding) { return finding.kind == "unchecked"; });
}

std::vector<Finding> Replayer::with_replayed(std::vector<Finding> launched, const Finding* fault) const {
  // An earlier replay can still tell the lines of a race that has come again.
  const auto is_misplaced_race = [&](const Finding& finding) {
    return finding.kind == "race" && !names_accesses(finding, code_.program);
  };
  std::vector<Finding> replayed = findings_;
  if (!is_current_) {
    const bool has_come_again = std::ranges::any_of(launched, is_misplaced_race);
    std::erase_if(replayed, [&](const Finding& finding) { return !has_come_again || finding.kind != "race"; });
  }
  if (fault_ && (fault == nullptr || !is_bad_access(*fault))) replayed.push_back(*fault_);
  return reconcile(std::move(launched), replayed, code_.program);
}

const Finding& Replayer::better_told(const Finding& fault) const {
  if (!fault_) return fault;
  const bool is_same_place =
      fault_->block == fault.block && (fault_->where == fault.where || fault_->message == fault.message);
  return is_bad_access(fault) && (is_same_place || !names_accesses(fault, code_.program)) ? *fault_ : fault;
}

}  // namespace warpglass::simt::check
