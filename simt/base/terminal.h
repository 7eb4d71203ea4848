#pragma once

#include <fmt/core.h>

#include <cstdio>
#include <string>
#include <string_view>
#include <utility>

namespace warpglass {

/// Whether a person is watching the stream, on a terminal that can redraw a line.
bool is_terminal(std::FILE* stream);

/// To standard error. Unlike fmt::print it does not throw when the terminal or pipe is gone, since there may be work
/// still to save.
template <class... Args>
void print_message(fmt::format_string<Args...> format, Args&&... args) {
  std::fputs(fmt::format(format, std::forward<Args>(args)...).c_str(), stderr);
}

enum class Style { Plain, Bold, Dim, Red, Green, Yellow, Cyan };

/// Colours text, or leaves it alone: `Painter::for_stream(stderr)(Style::Red, "error")`.
struct Painter {
  bool enabled = false;

  /// Enabled on a terminal, unless NO_COLOR is set.
  static Painter for_stream(std::FILE* stream);
  std::string operator()(Style style, std::string_view text) const;
};

}  // namespace warpglass
