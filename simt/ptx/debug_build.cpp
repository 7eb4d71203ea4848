#include "simt/ptx/debug_build.h"

#include "simt/base/text.h"

namespace warpglass::simt::ptx {
namespace {

constexpr std::string_view kDebugHeading = "\n// The same code unoptimised, for Warpglass's checkers:\n";
constexpr std::string_view kDebugMargin = "//|";

}  // namespace

std::string with_debug_build(std::string_view optimised, std::string_view debug) {
  std::string text(optimised);
  if (debug.empty()) return text;
  text += kDebugHeading;
  for (const std::string_view line : split(debug, '\n')) text.append(kDebugMargin).append(line) += '\n';
  return text;
}

std::string_view without_debug_build(std::string_view text) { return text.substr(0, text.find(kDebugHeading)); }

std::string debug_build_of(std::string_view text) {
  std::string debug;
  for (const std::string_view line : split(text.substr(without_debug_build(text).size()), '\n')) {
    if (line.starts_with(kDebugMargin)) debug.append(line.substr(kDebugMargin.size())) += '\n';
  }
  return debug;
}

}  // namespace warpglass::simt::ptx
