#include <algorithm>
#include <ranges>

#include "simt/compile/ir/liveness.h"
#include "simt/compile/passes/passes.h"

namespace warpglass::simt::lower {
namespace {

/// The call, with the live variables stored above the caller's frame and the stack pointer raised past them.
Block call_with_saves(Instruction call, const std::vector<std::uint32_t>& live, Code& code) {
  Block before;
  Block after;
  const auto make = [&](std::string_view row, Values results, Values sources, Access access = {}) {
    return Instruction{.form = &isa::form(row),
                       .results = std::move(results),
                       .sources = std::move(sources),
                       .access = access,
                       .line = call.line};
  };
  std::uint32_t top = call.access.offset;
  for (const std::uint32_t index : live) {
    const Value variable = code.variable(index);
    const Value word = variable.is_predicate() ? code.new_register() : variable;
    const Access slot{.space = Space::Local, .bytes = kWordBytes, .offset = static_cast<std::int32_t>(top)};
    if (variable.is_predicate()) before.push_back(make("selp.b32", {word}, {immediate(1), immediate(0), variable}));
    before.push_back(make("st", {}, {kStackPointer, immediate(0), word}, slot));
    after.push_back(make("ld", {word}, {kStackPointer, immediate(0)}, slot));
    if (variable.is_predicate()) after.push_back(make("setp.ne.s32", {variable}, {word, immediate(0)}));
    top += kWordBytes;
  }
  top = round_up(top, 16U);
  code.call_frame_bytes += std::max(top, 16U);
  before.push_back(make("add.s32", {kStackPointer}, {kStackPointer, immediate(top)}));
  before.push_back(call);
  before.push_back(make("sub.s32", {kStackPointer}, {kStackPointer, immediate(top)}));
  before.insert(before.end(), after.begin(), after.end());
  return before;
}

}  // namespace

void save_across_calls(Code& code) {
  if (code.fixed_slots == 0) return;
  const Liveness liveness(code);
  LiveSet live(code);
  for (BlockId block = 0; block < code.blocks.size(); ++block) {
    live.reset(liveness.out[block]);
    Block reversed;
    for (const Instruction& instruction : std::views::reverse(code.blocks[block])) {
      if (instruction.effect() == isa::Effect::Call) {
        const Block saved = call_with_saves(instruction, live.variables(), code);
        reversed.insert(reversed.end(), saved.rbegin(), saved.rend());
      } else {
        reversed.push_back(instruction);
      }
      live.step_back(instruction);
    }
    code.blocks[block].assign(reversed.rbegin(), reversed.rend());
  }
}

}  // namespace warpglass::simt::lower
