// Before a branch that may split a warp the machine names a convergence barrier, and where the sides meet it waits
// there.
#include <algorithm>

#include "simt/compile/passes/passes.h"
#include "simt/isa/special_register.h"

namespace warpglass::simt::lower {
namespace {

using isa::Effect;

bool starts_differences(const Instruction& instruction) {
  using enum isa::SpecialRegister;
  if (instruction.effect() == Effect::Special) {
    const auto name = static_cast<isa::SpecialRegister>(instruction.sources[0].index);
    return name != CtaidX && name != CtaidY && name != CtaidZ;
  }
  if (instruction.effect() == Effect::Load)
    return instruction.access.space == Space::Local && !instruction.access.spill;
  return instruction.effect() == Effect::Atomic || instruction.effect() == Effect::WarpSync;
}

/// The variables that are computed from something that differs between lanes.
std::vector<bool> varying_variables(const Code& code) {
  std::vector<bool> varying(code.variable_count());
  std::vector<std::vector<const Instruction*>> readers(code.variable_count());
  std::vector<const Instruction*> pending;
  for (const Block& block : code.blocks) {
    for (const Instruction& instruction : block) {
      instruction.for_each_read([&](Value read) { readers[read.index].push_back(&instruction); });
      if (starts_differences(instruction)) pending.push_back(&instruction);
    }
  }
  while (!pending.empty()) {
    const Instruction& instruction = *pending.back();
    pending.pop_back();
    instruction.for_each_write([&](Value written) {
      if (!varying[written.index])
        pending.insert(pending.end(), readers[written.index].begin(), readers[written.index].end());
      varying[written.index] = true;
    });
  }
  return varying;
}

}  // namespace

void price_reconvergence(Code& code) {
  const std::vector<bool> varying = varying_variables(code);
  const std::vector<BlockId> meetings = find_reconvergence_points(code);
  const std::vector<unsigned> depths = loop_depths(code);
  std::vector<bool> charged(code.blocks.size());
  for (BlockId block = 0; block < code.blocks.size(); ++block) {
    const BlockId meeting = meetings[block];
    if (meeting == kNoBlock || charged[meeting] || depths[meeting] > depths[block] || code.blocks[block].empty())
      continue;
    const Instruction& branch = code.blocks[block].back();
    const auto first = std::ranges::find_if_not(code.blocks[meeting], &Instruction::absorbed);
    if (branch.effect() != Effect::Branch || !varying[branch.guard.index] || first == code.blocks[meeting].end())
      continue;
    first->setup += 2;
    charged[meeting] = true;
  }
}

}  // namespace warpglass::simt::lower
