// The depth of a launch's data flow, also called its span: 255 if 256 values are added one by one, and 8 for a tree.
#pragma once

#include <array>
#include <map>
#include <tuple>
#include <vector>

#include "simt/exec/warp.h"

namespace warpglass::course {

/// Follows the launch's input data through registers, shuffles and memory. An op that combines two data values is one
/// step deeper than the deeper of them. Indices and constants are not data, and a copy or a choice is no step.
class DependencyChains {
 public:
  /// Call it before each op runs. Returns the steps behind the deepest value that the op computes.
  std::uint32_t follow(const simt::exec::Warp& warp, const simt::Op& op, simt::LaneMask lanes);

 private:
  /// 0 for what is not data, 1 for an input, and one more for each step.
  using Depth = std::uint32_t;
  using Registers = std::vector<std::array<Depth, simt::kWarpSize>>;
  /// The block or the warp that owns the memory, the lane for local memory, and the word's index.
  using Word = std::tuple<const void*, unsigned, std::uint64_t>;

  Depth access(const simt::exec::Warp& warp, const simt::Op& op, unsigned lane, Registers& registers);

  std::map<const simt::exec::Warp*, Registers> registers_;
  std::map<Word, Depth> memory_;
};

}  // namespace warpglass::course
