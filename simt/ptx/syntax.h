// The modifiers, types and operands that each instruction takes, as NVIDIA's assembler has them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "simt/arch/scalar_type.h"

namespace warpglass::simt::ptx {

/// One way to write an instruction. Each field is a list of words; in a word, "a|b" is a choice and a final "?" makes
/// it optional. Modifiers may come in any order. The words of `operands` are:
///
///   0 to 3    a value of the opcode's first to fourth type
///   u32, ...  a value of that type
///   wide      a value of twice the first type's width
///   []        an address
///   constant  an integer literal
///   policy    a cache policy, present if and only if the opcode has .L2::cache_hint
///   any       anything, which lowering checks
///
/// and a value may carry marks: "+" if its register may be wider, "&" if it may be the name of a variable, "%" if it
/// may be a special register, "*" if it may be a vector of its parts, "#" if it is a lane's part of a matrix, and "/"
/// if a predicate may follow it, as in `d|p`.
struct Syntax {
  std::string mnemonics;
  std::string modifiers;
  std::string types;
  std::string operands;
};

/// Wmma, textures, the video instructions and those that Warpglass lacks have no row.
const std::vector<Syntax>& syntax_table();

/// Whether a word of an opcode belongs to a part of PTX that the table leaves out, such as clusters and 8-bit floats.
bool is_beyond_table(std::string_view word);

}  // namespace warpglass::simt::ptx
