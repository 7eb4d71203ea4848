#pragma once

#include <span>

namespace warpglass::simt::cuda {

/// Whether the program's machine code reads what a call returns. `frames` are return addresses, innermost first: a
/// function that passes the result on leaves the question to its caller. It says yes in doubt.
bool uses_result(std::span<const void* const> frames);

}  // namespace warpglass::simt::cuda
