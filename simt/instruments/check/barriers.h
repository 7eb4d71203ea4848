#pragma once

#include <optional>
#include <span>
#include <vector>

#include "simt/exec/block.h"
#include "simt/instruments/check/launch_state.h"

namespace warpglass::simt::check {

/// The lanes that execute a warp-wide instruction together, each with its own pc and member mask.
struct LaneMeeting {
  LaneMeeting(const exec::Warp& warp, std::span<const exec::Path> paths);

  LaneMask lanes = 0;
  isa::Lanes pcs;
  isa::Lanes masks;
};

/// Finds barriers that not all of a block reaches, and member masks that do not match the lanes that come.
class BarrierCheck {
 public:
  BarrierCheck(LaunchState& launch, const exec::Block& block)
      : launch_(launch), block_(block), trails_(block.warps.size()) {}

  /// At the block's start, and after each barrier of all its threads.
  void forget_branches();
  void note_branch(unsigned warp, const Bypass& bypass, LaneMask lanes, LaneMask taken);
  void note_store(unsigned warp, Pc pc, LaneMask lanes);

  /// For a __syncthreads that is about to open.
  void check_barrier(exec::WarpMask waiting);
  void check_masks(const exec::Warp& warp, const LaneMeeting& meeting);

 private:
  struct Passage {
    const Bypass* bypass = nullptr;
    LaneMask lanes = 0;
    LaneMask taken = 0;
    std::uint64_t times = 1;
    LaneMask carried_on = 0;  ///< The lanes that have stored something beyond the join since they last came here.
  };
  /// What one thread did at one bypass.
  struct Conduct {
    std::uint64_t taken = 0;
    std::uint64_t not_taken = 0;
    bool carried_on = false;
  };
  static constexpr std::size_t kLongestTrail = 64;

  [[nodiscard]] Conduct conduct_of(unsigned thread, const Bypass* bypass) const;
  /// One of the `exited` lanes that went around the instruction where `waiter` stands.
  [[nodiscard]] std::optional<unsigned> find_bypasser(Actor waiter, unsigned warp, LaneMask exited) const;
  [[nodiscard]] std::uint64_t round_of(unsigned thread, Pc barrier) const;
  void check_rounds(Actor first);
  void report(Actor actor, Pc other, const std::string& message);

  LaunchState& launch_;
  const exec::Block& block_;
  std::vector<std::vector<Passage>> trails_;  // By warp: the bypasses that it came to.
};

}  // namespace warpglass::simt::check
