#pragma once

#include <cstdint>

#include "simt/exec/block.h"

namespace warpglass::simt::exec {

/// Runs the grid's blocks from `first_block` on, with no timing. Call it within a TBB arena of Environment::threads.
void run_functional(Grid& grid, std::uint64_t first_block);

}  // namespace warpglass::simt::exec
