#include "workloads/data/table.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "simt/base/error.h"
#include "simt/base/text.h"
#include "simt/instruments/profile/format.h"
#include "workloads/data/cell_number.h"
#include "workloads/data/table_header.h"

namespace warpglass::workloads {

Table::Table(Csv csv, std::span<const std::string_view> likely_names) : csv_(std::move(csv)) {
  const TableStart start = find_table_start(csv_, likely_names);
  const bool header_has_words = start.header && !cell_number(csv_.cell(*start.header, 1));
  for (std::size_t row = start.first_row; row < csv_.rows(); ++row) {
    if (!header_has_words || !csv_.same_rows(row, *start.header)) rows_.push_back(static_cast<std::uint32_t>(row));
  }
  if (rows_.empty()) fail(ErrorKind::Input, "{} has no rows of data", name());
  width_ = csv_.usual_width();
  if (start.header) {
    for (std::size_t c = 0; c < csv_.cells_in(*start.header); ++c) names_.emplace_back(csv_.cell(*start.header, c));
    if (names_.size() + 1 == width_ && cell(0, 0) == "1") names_.emplace(names_.begin());  // As R writes it.
    width_ = std::max(width_, names_.size());
    names_.resize(width_);
  }
  check_rows();
  find_columns();
}

void Table::check_rows() const {
  for (std::size_t row = 0; row < rows(); ++row) {
    for (std::size_t column = width_; column < csv_.cells_in(rows_[row]); ++column) {
      if (cell(row, column).empty()) continue;
      bad_cell(
          row, column,
          fmt::format("is beyond the table's {} columns; put quotes round a cell that holds the separator", width_));
    }
  }
}

void Table::find_columns() {
  for (std::size_t column = 0; column < width_; ++column) {
    const auto filled = [&](std::uint32_t row) { return !csv_.cell(row, column).empty(); };
    if (std::ranges::any_of(rows_, filled)) columns_.push_back(column);
  }
  const bool has_row_names = columns_.size() > 2 && !names_.empty() && names_[columns_.front()].empty();
  if (has_row_names) {
    row_names_ = columns_.front();
    columns_.erase(columns_.begin());
  }
  if (columns_.size() < 2) {
    fail(ErrorKind::Input, "{} has one column, and needs a label beside it, after a comma, semicolon or tab", name());
  }
}

std::string_view Table::cell(std::size_t row, std::size_t column) const { return csv_.cell(rows_[row], column); }

std::optional<std::size_t> Table::find_column(std::span<const std::string_view> names) const {
  if (names_.empty()) return std::nullopt;
  for (const std::string_view wanted : names) {
    std::optional<std::size_t> found;
    for (const std::size_t column : columns_) {
      if (to_lower(names_[column]) != wanted) continue;
      if (found) {
        fail(ErrorKind::Input, "{}: columns {} and {} are both named '{}'; rename one", name(), *found + 1, column + 1,
             wanted);
      }
      found = column;
    }
    if (found) return found;
  }
  return std::nullopt;
}

std::size_t Table::column(std::string_view name_or_number) const {
  const std::string lower = to_lower(trim(name_or_number));
  const std::string_view wanted = lower;
  if (const auto named = find_column({&wanted, 1})) return *named;
  for (const std::size_t column : columns_) {
    if (wanted == std::to_string(column + 1)) return column;
  }
  const std::string numbers = fmt::format("a number from {} to {}", columns_.front() + 1, columns_.back() + 1);
  if (names_.empty()) fail(ErrorKind::Input, "{} has no header, so no column '{}'; give {}", name(), wanted, numbers);
  constexpr std::size_t kMostNamesShown = 12;
  std::vector<std::string_view> choices(names_.begin(), names_.end());
  std::erase(choices, "");
  const std::string guess = suggestion(wanted, choices);
  if (choices.size() > kMostNamesShown) choices.assign(1, "a name from its header");
  choices.emplace_back(numbers);
  fail(ErrorKind::Input, "{} has no column '{}'{}", name(), name_or_number,
       guess.empty() ? "; give " + join_words(choices) : guess);
}

std::string Table::describe(std::size_t column) const {
  const bool named = column < names_.size() && !names_[column].empty();
  return named ? fmt::format("column {} ({})", column + 1, simt::printable(names_[column]))
               : fmt::format("column {}", column + 1);
}

bool Table::has_decimal_commas() const {
  bool certain_comma = false;
  for (std::size_t row = 0; row < rows(); ++row) {
    for (const std::size_t column : columns_) {
      const std::string_view text = cell(row, column);
      if (text.find_first_of(".,") == std::string_view::npos || !cell_number(text)) continue;
      if (text.find('.') != std::string_view::npos) return false;
      certain_comma |= !may_group_thousands(text);
    }
  }
  return certain_comma;
}

double Table::number(std::size_t row, std::size_t column) const {
  const std::string_view text = cell(row, column);
  const std::optional<double> value = cell_number(text);
  if (!value && is_missing_number(text)) {
    // Between spaces an empty cell cannot be seen, so those after it would each be taken for the one before.
    if (text.empty() && csv_.separator() == ' ') bad_cell(row, column, "is missing; write ? for a missing value");
    return std::numeric_limits<double>::quiet_NaN();
  }
  if (!value) {
    const bool column_of_words = !cell_number(cell(rows() - 1 - row, column));
    bad_cell(row, column,
             column_of_words ? "is not a number; pick this column with --label, or leave it out with --features"
                             : "is not a number");
  }
  if (std::abs(*value) > std::numeric_limits<float>::max()) bad_cell(row, column, "is too large for float32");
  if (text.find(',') != std::string_view::npos) {
    if (!decimal_commas_) decimal_commas_ = has_decimal_commas();
    if (!*decimal_commas_) {
      bad_cell(row, column, "is ambiguous; use one decimal mark in the whole file, and no thousands separators");
    }
  }
  return *value;
}

void Table::remove_rows(std::size_t column, const std::function<bool(std::string_view)>& condition) {
  std::erase_if(rows_, [&](std::uint32_t row) { return condition(csv_.cell(row, column)); });
}

std::string Table::place(std::size_t row, std::size_t column) const {
  return fmt::format("line {}, {}", csv_.line(rows_[row]), describe(column));
}

std::string Table::about_cell(std::size_t row, std::size_t column, std::string_view problem) const {
  constexpr std::size_t kMostShown = 40;
  const std::string_view text = cell(row, column);
  return fmt::format("{}: {}: {} {}", name(), place(row, column),
                     text.empty() ? "the cell" : fmt::format("'{}'", simt::printable(text, kMostShown)), problem);
}

void Table::bad_cell(std::size_t row, std::size_t column, std::string_view problem) const {
  throw Error(ErrorKind::Input, about_cell(row, column, problem));
}

}  // namespace warpglass::workloads
