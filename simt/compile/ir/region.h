// What the schedulers know of a run of instructions: which must come after which, and which registers each holds.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "simt/compile/ir/ir.h"

namespace warpglass::simt::lower {

/// Indices of a region's nodes.
using Order = std::vector<std::uint32_t>;

struct Region {
  struct Edge {
    std::uint32_t node;
    std::uint32_t latency;
  };

  /// An instruction, after those that it has absorbed.
  struct Node {
    std::span<Instruction> instructions;
    std::vector<Edge> leaders;
    std::vector<std::uint32_t> reads;  ///< Indices of values in registers, each once.
    std::vector<std::uint32_t> makes;
  };

  /// The registers that are live before each node of this order, and after the last.
  [[nodiscard]] std::vector<int> live_words(const Order& order) const;

  std::vector<Node> nodes;
  std::vector<bool> outlives;  ///< By value: whether it is read after the region.
  int live_at_start = 0;
};

/// Rough figures that only rank instructions. The timing model uses the device's own.
std::uint32_t planning_latency(const Instruction& instruction);

/// Cuts the blocks where nothing may be moved across, and puts each piece in the order that `choose` gives.
void reorder_regions(Code& code, const std::function<Order(const Region&, const Order& written)>& choose);

}  // namespace warpglass::simt::lower
