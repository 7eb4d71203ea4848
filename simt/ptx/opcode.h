// Finds the row of the syntax table that an opcode is written by.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "simt/ptx/syntax.h"

namespace warpglass::simt::ptx {

struct OpcodeMatch {
  const Syntax* syntax = nullptr;  ///< Null if the opcode is illegal, or lies beyond the table.
  std::string error;               ///< Why it is illegal: "needs .lo, .hi or .wide".
  std::vector<Type> types;
  std::vector<std::string_view> modifiers;
};

/// The result points into `opcode`.
OpcodeMatch match_opcode(std::string_view opcode);

/// The words of a field of Syntax.
std::vector<std::string_view> words_of(std::string_view field);

}  // namespace warpglass::simt::ptx
