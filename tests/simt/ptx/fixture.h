#pragma once

#include <string>
#include <string_view>

#include "simt/ptx/module.h"

namespace warpglass::simt::ptx {

/// A kernel with this body, which starts on line 1. Made-up mnemonics such as `a` take any operands.
inline std::string kernel_text(std::string_view body) { return ".entry k() {" + std::string(body) + "}"; }
inline Function parse_kernel(std::string_view body) { return parse(kernel_text(body), "t.ptx").functions.at(0); }

/// An instruction with its names resolved: "@!r0 ld r1, [v0+4]". Registers, function variables, module variables,
/// functions and labels are r, v, m, f and L with their index.
std::string show(const Instruction& instruction);
std::string show(const Operand& operand);
/// All of a function's instructions, each followed by ";".
std::string show(const Function& function);

/// A module that uses most of the grammar.
std::string sample_text();

}  // namespace warpglass::simt::ptx
