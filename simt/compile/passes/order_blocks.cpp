#include <algorithm>

#include "simt/compile/passes/passes.h"

namespace warpglass::simt::lower {
namespace {

/// Of two successors, the one that came first in the PTX stays first.
std::vector<BlockId> reverse_post_order(const Code& code) {
  std::vector<BlockId> order;
  std::vector<bool> seen(code.blocks.size());
  for (const BlockId entry : code.entries()) {
    const auto first = static_cast<std::ptrdiff_t>(order.size());
    std::vector<std::pair<BlockId, std::vector<BlockId>>> stack;
    const auto visit = [&](BlockId block) {
      if (seen[block]) return;
      seen[block] = true;
      std::ranges::sort(stack.emplace_back(block, code.successors(block)).second);
    };
    for (visit(entry); !stack.empty();) {
      auto& [block, unvisited] = stack.back();
      if (unvisited.empty()) {
        order.push_back(block);
        stack.pop_back();
      } else {
        const BlockId next = unvisited.back();
        unvisited.pop_back();
        visit(next);
      }
    }
    std::reverse(order.begin() + first, order.end());
  }
  return order;
}

}  // namespace

void order_blocks(Code& code) {
  // Each block is followed by a jump to the one it fell into; simplifying then removes those that are not needed.
  std::vector<Block> ordered;
  std::vector<BlockId> renamed(code.blocks.size());
  for (const BlockId block : reverse_post_order(code)) {
    renamed[block] = ordered.size();
    const Block& moved = ordered.emplace_back(std::move(code.blocks[block]));
    if (!moved.empty() && ends_flow(moved.back())) continue;
    ordered.push_back(
        {{.form = &isa::form("bra"), .target = block + 1, .line = moved.empty() ? 0 : moved.back().line}});
  }
  code.replace_blocks(std::move(ordered), renamed);
  simplify_control_flow(code);
}

}  // namespace warpglass::simt::lower
