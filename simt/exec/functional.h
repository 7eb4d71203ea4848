#pragma once

#include <cstdint>

#include "simt/exec/block.h"

namespace warpglass::simt::exec {

/// Runs the grid's blocks from `first_block` on, with no timing. Call it within a TBB arena of Environment::threads.
void run_functional(Grid& grid, std::uint64_t first_block);

/// Runs `action` on a block, and keeps a fault in the grid. Returns false if there was one.
template <class Action>
bool guarded(Block& block, Action action) {
  try {
    action();
    return true;
  } catch (const KernelError& error) {
    block.fail(error);
    return false;
  }
}

inline constexpr const char* kEndlessLoop =
    "the kernel cannot finish: every warp waits, or repeats a loop that changes nothing";

}  // namespace warpglass::simt::exec
