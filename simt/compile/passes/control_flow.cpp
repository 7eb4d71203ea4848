#include <algorithm>
#include <iterator>

#include "simt/compile/passes/passes.h"

namespace warpglass::simt::lower {
namespace {

using isa::Effect;

constexpr int kMaxJumpsFollowed = 16;

Instruction* branch_of(Block& block) {
  return !block.empty() && block.back().effect() == Effect::Branch ? &block.back() : nullptr;
}

/// Drops what can never run: instructions whose guard is false, and those after the end of the flow.
void drop_idle_instructions(Block& block) {
  std::erase_if(block, [](const Instruction& instruction) { return instruction.guard == kFalse; });
  const auto last = std::ranges::find_if(block, ends_flow);
  if (last != block.end()) block.erase(last + 1, block.end());
}

/// The first block with an instruction that control reaches from this one.
BlockId landing(const Code& code, BlockId block) {
  while (code.blocks[block].empty() && block + 1 < code.blocks.size()) ++block;
  return block;
}

bool is_only(const Block& block, Effect effect) {
  return block.size() == 1 && block[0].effect() == effect && !block[0].guarded();
}

void shorten_branches(Code& code) {
  for (Block& block : code.blocks) {
    Instruction* branch = branch_of(block);
    if (branch == nullptr) continue;
    branch->target = landing(code, branch->target);
    for (int jump = 0; jump < kMaxJumpsFollowed && is_only(code.blocks[branch->target], Effect::Branch); ++jump) {
      branch->target = landing(code, code.blocks[branch->target][0].target);
    }
    if (!code.keeps_branches && is_only(code.blocks[branch->target], Effect::Exit)) {
      branch->become("exit", {});
      branch->target = kNoBlock;
    }
  }
}

void remove_jumps_to_next(Code& code) {
  const auto predecessors = code.predecessors();
  for (BlockId block = 0; block + 1 < code.blocks.size(); ++block) {
    Instruction* branch = branch_of(code.blocks[block]);
    if (branch == nullptr) continue;
    Block& next = code.blocks[block + 1];
    if (branch->target == landing(code, block + 1)) {
      code.blocks[block].pop_back();
    } else if (branch->guarded() && branch->target == block + 2 && predecessors[block + 1].size() == 1 &&
               (is_only(next, Effect::Branch) || (!code.keeps_branches && is_only(next, Effect::Exit)))) {
      // A branch around a jump is that jump under the opposite guard.
      next[0].guard = !branch->guard;
      next[0].line = branch->line;
      *branch = next[0];
      next.clear();
    }
  }
}

/// Rebuilds the list without unreachable blocks, joining each block that is only fallen into to the one before.
void compact(Code& code) {
  std::vector<bool> reached(code.blocks.size());
  std::vector<bool> jumped_to(code.blocks.size());
  std::vector<BlockId> pending = code.entries();
  for (const BlockId entry : pending) jumped_to[entry] = true;
  while (!pending.empty()) {
    const BlockId block = pending.back();
    pending.pop_back();
    if (reached[block]) continue;
    reached[block] = true;
    std::ranges::copy(code.successors(block), std::back_inserter(pending));
    if (const Instruction* branch = branch_of(code.blocks[block])) jumped_to[branch->target] = true;
  }

  std::vector<Block> kept;
  std::vector<BlockId> renamed(code.blocks.size());
  for (BlockId block = 0; block < code.blocks.size(); ++block) {
    if (!reached[block]) continue;
    const bool joins =
        !kept.empty() && (kept.back().empty() || (!jumped_to[block] && branch_of(kept.back()) == nullptr));
    if (!joins) kept.emplace_back();
    renamed[block] = kept.size() - 1;
    std::ranges::move(code.blocks[block], std::back_inserter(kept.back()));
  }
  code.replace_blocks(std::move(kept), renamed);
}

}  // namespace

void simplify_control_flow(Code& code) {
  std::ranges::for_each(code.blocks, drop_idle_instructions);
  std::size_t blocks_before = 0;
  while (blocks_before != code.blocks.size()) {
    blocks_before = code.blocks.size();
    shorten_branches(code);
    remove_jumps_to_next(code);
    compact(code);
  }
}

}  // namespace warpglass::simt::lower
