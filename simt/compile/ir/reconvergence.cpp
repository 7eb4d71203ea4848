// Post-dominators by the iteration of Cooper, Harvey and Kennedy ("A Simple, Fast Dominance Algorithm", 2001).
// A guarded exit is no edge, and a path that ends in a trap does not count: such lanes are simply gone.
#include <algorithm>
#include <ranges>

#include "simt/compile/passes/passes.h"

namespace warpglass::simt::lower {
namespace {

using Edges = std::vector<std::vector<BlockId>>;

/// Numbers blocks in the post-order of walks along some edges.
class PostOrder {
 public:
  explicit PostOrder(Edges edges)
      : number(edges.size() + 1, kNoBlock), edges_(std::move(edges)), seen_(edges_.size()) {}

  /// Returns false if an earlier walk came through `root`.
  bool walk_from(BlockId root) {
    if (seen_[root]) return false;
    seen_[root] = true;
    std::vector<std::pair<BlockId, std::size_t>> stack{{root, 0}};
    while (!stack.empty()) {
      auto& [block, next] = stack.back();
      if (next == edges_[block].size()) {
        number[block] = blocks.size();
        blocks.push_back(block);
        stack.pop_back();
      } else if (const BlockId other = edges_[block][next++]; !seen_[other]) {
        seen_[other] = true;
        stack.emplace_back(other, 0);
      }
    }
    return true;
  }

  std::vector<BlockId> blocks;
  std::vector<std::uint32_t> number;

 private:
  Edges edges_;
  std::vector<bool> seen_;
};

/// The block at which each outermost loop is entered, earlier loops first: Kosaraju's strongly connected components.
std::vector<BlockId> loop_heads(const Code& code, const Edges& successors) {
  PostOrder forward(successors);
  for (const BlockId entry : code.entries()) forward.walk_from(entry);
  PostOrder backward(code.predecessors());
  std::vector<BlockId> heads;
  for (const BlockId block : std::views::reverse(forward.blocks)) {
    const std::size_t before = backward.blocks.size();
    if (!backward.walk_from(block)) continue;
    if (backward.blocks.size() > before + 1 || std::ranges::count(successors[block], block) > 0) heads.push_back(block);
  }
  return heads;
}

/// Lanes that reach one of the `ignored` blocks are simply gone, and nobody waits for them.
std::vector<BlockId> meeting_points(const Code& code, const std::vector<bool>& ignored) {
  const BlockId end = code.blocks.size();
  Edges successors(end);
  for (BlockId block = 0; block < end; ++block) successors[block] = code.successors(block);
  const std::vector<BlockId> heads = loop_heads(code, successors);

  PostOrder order(code.predecessors());
  std::vector<bool> leads_to_end(end);
  for (BlockId block = 0; block < end; ++block) {
    if (successors[block].empty() && !ignored[block]) {
      leads_to_end[block] = order.walk_from(block);
    }
  }
  // A loop that is left only by guarded exits ends, for this purpose, when it comes round to its head.
  for (const BlockId head : std::views::reverse(heads)) leads_to_end[head] = order.walk_from(head);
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
  const auto meeting_after = [&](BlockId block) {
    BlockId found = kNoBlock;
    for (const BlockId next : successors[block]) {
      if (dominator[next] != kNoBlock) found = found == kNoBlock ? next : common(found, next);
    }
    return found;
  };
  for (bool changed = true; changed;) {
    changed = false;
    for (const BlockId block : std::views::reverse(order.blocks)) {
      const BlockId found = leads_to_end[block] ? end : meeting_after(block);
      changed |= dominator[block] != found;
      dominator[block] = found;
    }
  }
  std::vector<BlockId> points(end);
  for (BlockId block = 0; block < end; ++block) points[block] = meeting_after(block);
  std::ranges::replace(points, end, kNoBlock);
  return points;
}

}  // namespace

std::vector<BlockId> find_reconvergence_points(const Code& code) {
  std::vector<bool> ignored;
  ignored.reserve(code.blocks.size());
  for (const Block& block : code.blocks)
    ignored.push_back(!block.empty() && block.back().effect() == isa::Effect::Trap);
  const std::vector<BlockId> points = meeting_points(code, ignored);

  // An early return with some work of its own would put the post-dominator of every branch around it at the very end.
  // So an exit that only one side of a branch leads to is ignored too, provided that there is another kind.
  const auto predecessors = code.predecessors();
  bool has_main_exit = false;
  for (BlockId block = 0; block < code.blocks.size(); ++block) {
    if (ignored[block] || !code.successors(block).empty()) continue;
    const bool early = code.blocks[block].back().effect() == isa::Effect::Exit && predecessors[block].size() == 1 &&
                       points[predecessors[block].front()] == kNoBlock;
    ignored[block] = early;
    has_main_exit |= !early;
  }
  return has_main_exit ? meeting_points(code, ignored) : points;
}

}  // namespace warpglass::simt::lower
