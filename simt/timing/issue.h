#pragma once

#include <array>
#include <cstdint>

#include "simt/arch/counters.h"
#include "simt/compile/program.h"

namespace warpglass::simt::timing {

/// One machine instruction, and what its warp did since the one before. Cycles count from the launch's first, and
/// leave its fixed overhead out.
struct Issue {
  struct Stall {
    Counter reason{};
    Cycles cycles = 0;
  };

  Cycles cycle = 0;
  std::uint32_t sm = 0;
  std::uint32_t scheduler = 0;
  std::uint32_t slot = 0;  ///< The block's place on the SM.
  std::uint64_t block = 0;
  std::uint32_t warp = 0;  ///< Within the block.
  Pc pc = 0;
  /// An op may take several instructions. A warp's firsts come in the order in which an instrument sees its ops.
  bool first = false;
  /// They fill the cycles before `cycle`, in this order, but that the last two may alternate. Any may be empty.
  std::array<Stall, 4> stalls;
};

}  // namespace warpglass::simt::timing
