// Clang's messages, cut down to the program's own lines.
#pragma once

#include <string>
#include <string_view>

namespace warpglass::simt::cuda {

/// Clang's output without what it quotes from our headers and the system's. An error within one of those moves to the
/// program's line that led there, and a list of overloads becomes the reason why the nearest did not fit. Each message
/// keeps the form "FILE:LINE:COLUMN: LEVEL: text". With WARPGLASS_FULL_ERRORS set, it is the output unchanged.
std::string brief_diagnostics(std::string_view output);

}  // namespace warpglass::simt::cuda
