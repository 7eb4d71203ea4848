// Refuses the instructions that NVIDIA's assembler refuses, whether or not they would ever run.
#pragma once

#include "simt/ptx/module.h"

namespace warpglass::simt::ptx {

/// Checks modifiers, types and operands against the syntax table, and calls against their callees. Throws
/// ErrorKind::Compile as "NAME:LINE: OPCODE: cause".
void verify(const Module& module);

}  // namespace warpglass::simt::ptx
