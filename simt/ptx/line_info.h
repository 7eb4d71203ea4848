// The .file and .loc directives.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "simt/ptx/lexer.h"
#include "simt/ptx/module.h"

namespace warpglass::simt::ptx {

/// Follows the .loc directives of one function.
class LineTracker {
 public:
  /// Reads what follows ".loc".
  void parse_loc(Lexer& lexer);
  [[nodiscard]] const std::vector<Location>& current() const { return current_; }

 private:
  using Position = std::array<int, 3>;  // File, line and column.

  std::vector<Location> current_;
  /// inlined_at names only a position; its own callers are those of the latest .loc there.
  std::map<Position, std::vector<Location>> chains_;
};

/// Reads what follows ".file".
void parse_file(Lexer& lexer, Module& module);

/// PTX pasted without its last lines lacks the .file table, and is still good code.
void drop_locations_without_file(Module& module);

}  // namespace warpglass::simt::ptx
