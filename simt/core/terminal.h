#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace warpglass {

/// Whether a person is watching the stream, on a terminal that can redraw a line.
bool is_terminal(std::FILE* stream);

enum class Style { Plain, Bold, Dim, Red, Green, Yellow, Cyan };

/// Colours text, or leaves it alone: `Painter::for_stream(stderr)(Style::Red, "error")`.
struct Painter {
  bool enabled = false;

  /// Enabled on a terminal, unless NO_COLOR is set.
  static Painter for_stream(std::FILE* stream);
  std::string operator()(Style style, std::string_view text) const;
};

}  // namespace warpglass
