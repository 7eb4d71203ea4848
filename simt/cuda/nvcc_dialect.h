#pragma once

#include <string>

namespace warpglass::simt::cuda {

/// Respells what nvcc takes and clang does not, keeping every line where it is: launch brackets with blanks in them,
/// as in `k << <1, 1 >> > ()`, and special registers with one percent sign in inline assembly.
std::string respell_for_clang(std::string source);

/// Nvcc leaves a __shared__ variable unconstructed, with a warning, where clang refuses a type with a constructor.
/// Gives plain bytes to each such variable that clang's `errors` name in this file.
std::string without_shared_constructors(const std::string& source, const std::string& file, const std::string& errors);

}  // namespace warpglass::simt::cuda
