// Post-dominators by the iteration of Cooper, Harvey and Kennedy ("A Simple, Fast Dominance Algorithm", 2001).
// A guarded exit is no edge, and a path that ends in a trap does not count: such lanes are simply gone.
#include <algorithm>
#include <ranges>

#include "simt/lower/passes.h"

namespace warpglass::simt::lower {
namespace {

/// Numbers blocks in the post-order of a walk against the flow of control.
class BackwardOrder {
 public:
  explicit BackwardOrder(const Code& code)
      : number(code.blocks.size() + 1, kNoBlock), predecessors_(code.predecessors()), seen_(code.blocks.size()) {}

  /// Returns false if an earlier walk came through `root`.
  bool walk_from(BlockId root) {
    if (seen_[root]) return false;
    seen_[root] = true;
    std::vector<std::pair<BlockId, std::size_t>> stack{{root, 0}};
    while (!stack.empty()) {
      auto& [block, next] = stack.back();
      if (next == predecessors_[block].size()) {
        number[block] = blocks.size();
        blocks.push_back(block);
        stack.pop_back();
      } else if (const BlockId before = predecessors_[block][next++]; !seen_[before]) {
        seen_[before] = true;
        stack.emplace_back(before, 0);
      }
    }
    return true;
  }

  std::vector<BlockId> blocks;
  std::vector<std::uint32_t> number;

 private:
  std::vector<std::vector<BlockId>> predecessors_;
  std::vector<bool> seen_;
};

}  // namespace

std::vector<BlockId> find_reconvergence_points(const Code& code) {
  const BlockId end = code.blocks.size();
  BackwardOrder order(code);
  std::vector<std::vector<BlockId>> successors(end);
  for (BlockId block = 0; block < end; ++block) {
    successors[block] = code.successors(block);
    if (successors[block].empty() && code.blocks[block].back().effect() != isa::Effect::Trap) {
      successors[block].push_back(end);
      order.walk_from(block);
    }
  }
  // A loop that is left only by guarded exits ends, for this purpose, at its last backward branch.
  for (BlockId block = end; block-- > 0;) {
    if (!successors[block].empty() && successors[block].back() <= block && order.walk_from(block)) {
      successors[block].push_back(end);
    }
  }
  order.number[end] = order.blocks.size();

  std::vector<BlockId> dominator(end + 1, kNoBlock);
  dominator[end] = end;
  const auto common = [&](BlockId a, BlockId b) {
    while (a != b) {
      BlockId& lower = order.number[a] < order.number[b] ? a : b;
      lower = dominator[lower];
    }
    return a;
  };
  for (bool changed = true; changed;) {
    changed = false;
    for (const BlockId block : std::views::reverse(order.blocks)) {
      BlockId found = kNoBlock;
      for (const BlockId next : successors[block]) {
        if (dominator[next] != kNoBlock) found = found == kNoBlock ? next : common(found, next);
      }
      changed |= dominator[block] != found;
      dominator[block] = found;
    }
  }
  dominator.pop_back();
  std::ranges::replace(dominator, end, kNoBlock);
  return dominator;
}

}  // namespace warpglass::simt::lower
