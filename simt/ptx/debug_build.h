// The optimiser can hide a bug, so our compiler also builds each file unoptimised, for the checkers to run. That debug
// build travels as comments at the end of the optimised PTX, which stays valid for any other tool.
#pragma once

#include <string>
#include <string_view>

namespace warpglass::simt::ptx {

std::string with_debug_build(std::string_view optimised, std::string_view debug);
std::string_view without_debug_build(std::string_view text);
/// Empty if the text has none.
std::string debug_build_of(std::string_view text);

}  // namespace warpglass::simt::ptx
