// Tells a stray quote from one that opens a cell of several lines, by whether the lines after it look like rows.
#pragma once

#include <set>
#include <string_view>
#include <vector>

namespace warpglass::workloads {

/// What the lines of a table that hold no quote have in common. It points into the text.
class RowPattern {
 public:
  RowPattern(std::string_view text, char separator);

  /// Whether the first, the last and most of these lines have a row's cells, with numbers and labels in their places.
  [[nodiscard]] bool fits_lines(std::string_view lines) const;

 private:
  struct Column {
    std::size_t numbers = 0;
    std::set<std::string_view> values;  ///< The first so many.
  };

  [[nodiscard]] bool fits(std::string_view line) const;

  char separator_;
  std::size_t rows_ = 0;
  std::vector<Column> columns_;
};

}  // namespace warpglass::workloads
