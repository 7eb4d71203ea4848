#pragma once

#include "simt/ptx/context.h"
#include "simt/ptx/declarations.h"

namespace warpglass::simt::ptx {

/// Reads a kernel or function, from ".entry" or ".func" on, into the module.
void parse_function(Context& context, Linkage linkage);

/// Reads what follows ".pragma", and says whether it forbids unrolling. Other pragmas are only hints.
bool parse_pragma(Lexer& lexer);

}  // namespace warpglass::simt::ptx
