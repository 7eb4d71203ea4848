// Where a kernel's parameters and shared variables lie, and which functions it can reach.
#pragma once

#include <map>
#include <set>

#include "simt/compile/program.h"
#include "simt/ptx/module.h"

namespace warpglass::simt::lower {

struct Layout {
  std::map<const ptx::Variable*, std::uint32_t> addresses;  ///< Within the variable's own space.
  std::set<std::uint32_t> indirect_targets;                 ///< Functions that a call through a pointer may reach.
};

/// Also fills in the program's parameters and shared variables.
Layout lay_out(const ptx::Module& module, const ptx::Function& kernel, Program& program);

/// The shared variables of the kernel and of all that it may call, in the order of their declarations.
std::vector<const ptx::Variable*> reachable_shared(const ptx::Module& module, const ptx::Function& kernel,
                                                   Layout& layout);

/// Visits every operand of a function's body, nested ones included.
template <class Visit>
void for_each_operand(const std::vector<ptx::Operand>& operands, Visit&& visit) {
  for (const ptx::Operand& operand : operands) {
    visit(operand);
    for_each_operand(operand.elements, visit);
  }
}

inline bool is_call(const ptx::Instruction& instruction) { return instruction.opcode.starts_with("call"); }

}  // namespace warpglass::simt::lower
