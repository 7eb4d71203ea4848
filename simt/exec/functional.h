#pragma once

#include <cstdint>
#include <vector>

#include "simt/exec/grid.h"

namespace warpglass::simt::exec {

/// What running a grid has counted.
struct Measurement {
  void add_up_lines() {
    for (const Counters& line : lines) launch += line;
  }

  std::vector<Counters> lines;  ///< By Program::lines.
  Counters launch;              ///< The lines' sums, and what belongs to no line.
  Timing timing = Timing::None;
};

/// Runs the blocks from `first_block` on, for their values and exact counts, and gives the grid's counts so far.
/// Call it within a TBB arena of Environment::threads.
Measurement run_functional(Grid& grid, std::uint64_t first_block = 0);

}  // namespace warpglass::simt::exec
