// What mma and ldmatrix have in common with wmma, which is built from them.
#pragma once

#include "simt/compile/translate/statement.h"

namespace warpglass::simt::lower {

struct MatrixShape {
  unsigned m = 0, n = 0, k = 0;
};

/// Takes .sync, .aligned and a shape such as .m16n8k16; refuses the statement unless it is one of these.
MatrixShape take_shape(Statement& statement, std::initializer_list<std::string_view> shapes);

/// The words of a vector of whole registers, of which there must be `words`.
Values read_fragment(Statement& statement, std::size_t operand, Type element, std::size_t words);
void write_fragment(Statement& statement, std::size_t operand, Type element, const Values& words);

/// Emits a row that the whole warp executes together, and returns its results.
Values emit_for_warp(Statement& statement, const isa::Opcode& opcode, Values sources);

/// ldmatrix: 1, 2 or 4 blocks of eight 16-byte rows, whose addresses the first lanes hold.
Values load_blocks(Statement& statement, unsigned blocks, bool transpose, const Values& address, Access access);

/// The row for D = A B + C. `types` are in that order, and the statement's remaining modifiers are taken.
isa::Opcode product_row(Statement& statement, unsigned rows, unsigned depth, std::span<const Type> types);

/// The words that each lane holds of a matrix with this many elements.
inline unsigned fragment_words(unsigned elements, Type type) {
  return elements * size_of(type) / kWordBytes / kWarpSize;
}

}  // namespace warpglass::simt::lower
