// The steps of absorb_operands. What the machine does in passing still runs as an op of its own, at no cost, so no
// value can change.
#pragma once

#include <cstdint>
#include <vector>

#include "simt/compile/ir/ir.h"

namespace warpglass::simt::lower {

/// How often the whole code reads and writes a variable.
struct Uses {
  std::uint32_t reads = 0;
  std::uint32_t writes = 0;
  const Instruction* latest = nullptr;  ///< Its latest writer in the block at hand.
};

/// Whether it runs as soon as its warp comes to it, so that it is never apart from what it has absorbed.
inline bool can_absorb(const Instruction& instruction) {
  const Access& access = instruction.access;
  return instruction.effect() == isa::Effect::None ||
         (instruction.accesses_memory() && (!access.ordered || access.space == Space::Shared));
}

/// Whether one of the two writes a variable that the other reads or writes.
bool depend(const Instruction& a, const Instruction& b);

/// Marks the copies in a loop's block that would not be there. `live_in_loop` is what later trips and blocks of it
/// read.
void absorb_copies(Block& block, const std::vector<std::uint32_t>& live_in_loop, const std::vector<Uses>& uses);

/// Marks the arithmetic of addresses that follow from earlier ones.
void absorb_addresses(Block& block, bool in_loop, const std::vector<Uses>& uses);

/// Marks the negations, first halves and constants that an instruction has room for.
void absorb_parts(Block& block, std::vector<Uses>& uses);

}  // namespace warpglass::simt::lower
