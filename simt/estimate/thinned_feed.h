#pragma once

#include <cstdint>
#include <vector>

#include "simt/timing/block_feed.h"
#include "simt/timing/machine_code.h"

namespace warpglass::simt::estimate {

/// Of every `period` ops that a warp executes, the first `kept` are timed. With no period, all are.
struct Thinning {
  std::uint64_t kept = 0;
  std::uint64_t period = 0;
};

/// A line of global memory whose record was dropped.
struct DroppedLine {
  std::uint64_t line : 58;
  std::uint64_t sectors : 4;
  std::uint64_t written : 1;
  std::uint64_t recent : 1;  ///< It is of the last turn before one that is timed.
};

/// Drops a block's records of whole turns of its loops, so that what is left is the same kernel with shorter loops.
/// All blocks drop the same turns, so those that share data still do, and what follows the last loop is timed whole.
class ThinnedFeed final : public timing::BlockFeed {
 public:
  ThinnedFeed(exec::Grid& grid, const timing::MachineCode& code) : BlockFeed(grid), code_(code) {}

  void start(std::uint64_t block, std::uint32_t sm, exec::Worker& worker) override;

  Thinning plan;
  std::uint64_t dropped_instructions = 0;
  std::vector<DroppedLine> dropped_lines;  ///< The latest; its reader empties it.

 private:
  /// How far a warp's records had come.
  struct Mark {
    explicit Mark(const exec::Records& records);

    std::size_t segments;
    std::size_t accesses;
    std::size_t lines;
    exec::Segment last;
  };

  void run_block(exec::Worker& worker) override;
  void run_warp(exec::Warp& warp, exec::Worker& worker) override;

  /// Runs up to the warp's next branch or barrier. False if it cannot go on, or if a barrier opened.
  bool advance(exec::Warp& warp, exec::Worker& worker);
  /// A loop with barriers is dropped by all warps at once, or they would be left with different numbers of them.
  void thin_together(exec::Block& block);
  /// Runs and drops turns of a loop without barriers, if the warp is due to.
  void thin_alone(exec::Warp& warp, exec::Worker& worker);
  /// Where the ops to be dropped end, or 0 if this one is kept.
  [[nodiscard]] std::uint64_t end_of_drop(std::uint64_t ops) const;
  void drop(exec::Warp& warp, const Mark& mark, bool is_last);

  const timing::MachineCode& code_;
  std::vector<Mark> marks_;  // By warp, during a turn that the whole block is to drop.
  Pc marked_pc_ = 0;
  std::uint64_t drop_until_ = 0;
  std::uint64_t ops_at_barrier_ = 0;
};

}  // namespace warpglass::simt::estimate
