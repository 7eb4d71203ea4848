#pragma once

#include <cstdint>
#include <vector>

#include "simt/ptx/lexer.h"
#include "simt/ptx/module.h"

namespace warpglass::simt::ptx {

/// An array's dimensions, outermost first, and then a vector's width. The first is 0 if it was left out.
using Shape = std::vector<std::uint64_t>;

/// Reads what follows "=" into `variable`, and fills in a first dimension that was left out.
void parse_initializer(Lexer& lexer, Variable& variable, Shape& shape);

}  // namespace warpglass::simt::ptx
