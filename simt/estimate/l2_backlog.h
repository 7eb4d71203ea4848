// Spares a forecast most of its passes through L2, which would otherwise be most of its cost.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "simt/estimate/l2_state.h"
#include "simt/estimate/relocation.h"

namespace warpglass::simt::estimate {

/// A launch finds the same in L2 as an earlier one of its shape if they have the same *context*: each of their arrays
/// was last used as many bytes ago, and the same kernel came before. Its own pass can then be put off. Most are never
/// made, since later launches would have pushed all their lines out again.
class L2Backlog {
 public:
  /// Before each launch that is not small. Returns a hash of its context.
  std::uint64_t enter(const Launch& launch, const Reach& reach);
  /// The launch that was entered last.
  void put_off(const Launch& launch, const Relocation& relocation, std::shared_ptr<const Footprint> footprint,
               L2State& l2);
  /// Before L2 is looked at.
  void catch_up(L2State& l2);

 private:
  struct Use {
    AddressRange range;
    std::uint64_t launch = 0;
  };
  struct PutOff {
    Relocation relocation;
    std::shared_ptr<const Footprint> footprint;
    std::size_t last_steps = 0;  ///< So many decide all that L2 is left with.
    std::uint64_t wave = 0;
    std::uint64_t launch = 0;
  };

  void move_to_front(AddressRange array, std::uint64_t most_bytes);

  std::vector<Use> recent_;  // The latest first, up to twice the size of L2. None overlaps another.
  std::deque<PutOff> put_off_;
  std::uint64_t launches_ = 0;
  std::uint64_t last_kernel_ = 0;
};

}  // namespace warpglass::simt::estimate
