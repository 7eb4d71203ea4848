#include <algorithm>
#include <span>

#include "simt/lower/liveness.h"
#include "simt/lower/passes.h"

namespace warpglass::simt::lower {
namespace {

using isa::Effect;

// Machine instructions on one side of a branch, up to which the assembler guards them instead.
constexpr unsigned kLongestGuardedSide = 7;

bool can_guard(std::span<const Instruction> side, Value condition) {
  unsigned length = 0;
  for (const Instruction& instruction : side) {
    const Effect effect = instruction.effect();
    const bool simple = effect == Effect::None || effect == Effect::Special || instruction.accesses_memory();
    const bool changes_condition = std::ranges::any_of(
        instruction.results, [&](Value result) { return result.is_variable() && result.index == condition.index; });
    if (!simple || instruction.guarded() || changes_condition) return false;
    length += instruction.form->cost.instructions();
  }
  return length <= kLongestGuardedSide;
}

/// Moves a side's instructions to the end of `to`. `others_need` is what the lanes that skip them still read.
void guard_side(Block& side, Value guard, const std::vector<std::uint32_t>& others_need, Block& to) {
  for (Instruction& instruction : side) {
    instruction.guard = guard;
    instruction.fresh = std::ranges::none_of(instruction.results, [&](Value result) {
      return !result.is_variable() || std::ranges::binary_search(others_need, result.index);
    });
    to.push_back(std::move(instruction));
  }
  side.clear();
}

}  // namespace

void predicate_short_branches(Code& code) {
  const Liveness liveness(code);
  const auto predecessors = code.predecessors();
  for (BlockId block = 0; block + 2 < code.blocks.size(); ++block) {
    Block& head = code.blocks[block];
    if (head.empty() || head.back().effect() != Effect::Branch || !head.back().guarded()) continue;
    if (head.back().target != block + 2 || predecessors[block + 1].size() != 1) continue;
    const Value taken = head.back().guard;
    Block& first = code.blocks[block + 1];
    Block& second = code.blocks[block + 2];

    const bool has_else = !first.empty() && first.back().effect() == Effect::Branch && !first.back().guarded() &&
                          first.back().target == block + 3 && predecessors[block + 2].size() == 1;
    if (!can_guard(std::span(first).first(first.size() - (has_else ? 1 : 0)), taken)) continue;
    if (has_else && !can_guard(second, taken)) continue;
    head.pop_back();
    if (has_else) first.pop_back();
    guard_side(first, !taken, liveness.in[block + 2], head);
    if (has_else) guard_side(second, taken, liveness.in[block + 3], head);
  }
  simplify_control_flow(code);
}

}  // namespace warpglass::simt::lower
