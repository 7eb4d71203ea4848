#pragma once

#include <cstdint>
#include <optional>

#include "simt/compile/ir/ir.h"

namespace warpglass::simt::lower {

/// A block that repeats until a 32-bit counter, moved by a constant step, reaches a bound that it leaves alone.
struct CountedLoop {
  Value counter;
  Value bound;
  std::int32_t step = 0;
  std::size_t test = 0;      ///< The position of the comparison, which only the block's branch reads.
  bool tests_first = false;  ///< It sees the counter before the step.
};

std::optional<CountedLoop> find_counted_loop(const Code& code, BlockId block);

}  // namespace warpglass::simt::lower
