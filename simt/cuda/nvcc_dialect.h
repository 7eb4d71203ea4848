#pragma once

#include <string>

namespace warpglass::simt::cuda {

/// Respells what nvcc takes and clang does not, keeping every line where it is: launch brackets with blanks in them,
/// as in `k << <1, 1 >> > ()`, and special registers with one percent sign in inline assembly.
std::string respell_for_clang(std::string source);

}  // namespace warpglass::simt::cuda
