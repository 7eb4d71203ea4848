// Splits delimited text into cells. What the rows mean is table.h's business.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass::workloads {

/// The rows that are not empty, with cells unquoted and trimmed. A cell costs four bytes beyond its text.
class Csv {
 public:
  /// Finds the separator: a tab, a semicolon, a bar, a comma or spaces. `name` stands for the text in errors.
  Csv(std::string_view text, std::string name);

  [[nodiscard]] const std::string& name() const { return name_; }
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

  Csv(std::string_view text, char separator, std::size_t most_rows);
  static char find_separator(std::string_view text);
  void read_rows(std::string_view text, char separator, std::size_t most_rows);
  bool read_quoted_cell(std::string_view& text, char separator);

  std::string name_;
  std::string characters_;                     ///< Of every cell, end to end.
  std::vector<std::uint32_t> cell_starts_{0};  ///< Into `characters_`, with one more for the end.
  std::vector<Row> rows_;
  std::uint32_t line_ = 1;
  std::uint32_t open_quote_line_ = 0;  ///< Of the first quote that is never closed.
};

}  // namespace warpglass::workloads
