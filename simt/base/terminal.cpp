#include "simt/base/terminal.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

namespace warpglass {
namespace {

std::string_view environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

bool is_terminal(std::FILE* stream) { return ::isatty(fileno(stream)) != 0 && environment_value("TERM") != "dumb"; }

Painter Painter::for_stream(std::FILE* stream) {
  return {is_terminal(stream) && environment_value("NO_COLOR").empty()};
}

std::string Painter::operator()(Style style, std::string_view text) const {
  constexpr auto kCodes = std::to_array<std::string_view>({"0", "1", "2", "1;31", "32", "33", "36"});
  if (!enabled || style == Style::Plain || text.empty()) return std::string(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes[static_cast<std::size_t>(style)], text);
}

}  // namespace warpglass
