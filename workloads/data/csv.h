// Splits delimited text into cells. What the rows mean is table.h's business.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "workloads/data/row_pattern.h"

namespace warpglass::workloads {

/// The rows that are not empty, with cells unquoted and trimmed. A cell costs four bytes beyond its text.
class Csv {
 public:
  /// Finds the separator: a tab, a semicolon, a bar, a comma or spaces. `name` stands for the text in errors.
  /// With `finds_stray_quotes`, a quote is part of the text if the lines that it would swallow look like rows.
  Csv(std::string_view text, std::string name, bool finds_stray_quotes = true);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] char separator() const { return separator_; }
  [[nodiscard]] std::size_t rows() const { return rows_.size(); }
  [[nodiscard]] std::size_t cells_in(std::size_t row) const { return rows_[row].cells; }
  /// Where the row starts, counting from 1.
  [[nodiscard]] std::size_t line(std::size_t row) const { return rows_[row].line; }
  /// Empty past the end of the row.
  [[nodiscard]] std::string_view cell(std::size_t row, std::size_t column) const;
  [[nodiscard]] bool same_rows(std::size_t a, std::size_t b) const;
  /// The most common number of cells in a row.
  [[nodiscard]] std::size_t usual_width() const;

 private:
  struct Row {
    std::uint32_t first_cell = 0;
    std::uint32_t cells = 0;
    std::uint32_t line = 0;
  };

  /// The text while it is being read.
  struct Source {
    std::string_view whole;
    bool finds_stray_quotes = true;
    std::optional<RowPattern> pattern;  ///< Found when a quote first runs past the end of its line.
  };

  Csv(Source source, char separator, std::size_t most_rows);
  static char find_separator(const Source& source);
  void read_rows(Source source, std::size_t most_rows);
  bool read_quoted_cell(std::string_view& text, Source& source);
  /// Whether the lines in which that part of the text starts and ends, and those between, are rows of their own.
  bool are_rows(std::string_view part, Source& source) const;

  std::string name_;
  char separator_;
  std::string characters_;                     ///< Of every cell, end to end.
  std::vector<std::uint32_t> cell_starts_{0};  ///< Into `characters_`, with one more for the end.
  std::vector<Row> rows_;
  std::uint32_t line_ = 1;
  std::uint32_t open_quote_line_ = 0;  ///< Of the first quote that is never closed.
};

}  // namespace warpglass::workloads
