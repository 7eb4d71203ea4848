// A table as people save one: perhaps under a title, perhaps with no header, with numbers in their own notation.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "workloads/data/csv.h"

namespace warpglass::workloads {

/// Rows count from the first row of data, and columns as in the file, both from 0.
class Table {
 public:
  /// `likely_names`, in lower case, help to find the header.
  Table(Csv csv, std::span<const std::string_view> likely_names);

  [[nodiscard]] const std::string& name() const { return csv_.name(); }
  [[nodiscard]] std::size_t rows() const { return rows_.size(); }
  /// The columns that hold data. The row numbers that pandas and R write are not among them.
  [[nodiscard]] const std::vector<std::size_t>& columns() const { return columns_; }
  [[nodiscard]] std::optional<std::size_t> row_names() const { return row_names_; }
  [[nodiscard]] bool has_header() const { return !names_.empty(); }
  /// Empty without a header.
  [[nodiscard]] std::string_view heading(std::size_t column) const {
    return has_header() ? std::string_view(names_[column]) : "";
  }
  [[nodiscard]] std::string_view cell(std::size_t row, std::size_t column) const;

  /// By its name in the header, in any letter case, or else by its number, counting from 1.
  [[nodiscard]] std::size_t column(std::string_view name_or_number) const;
  /// The column with the earliest of these names, which are in lower case.
  [[nodiscard]] std::optional<std::size_t> find_column(std::span<const std::string_view> names) const;
  /// "column 3 (species)"
  [[nodiscard]] std::string describe(std::size_t column) const;
  /// "line 7, column 3 (species)"
  [[nodiscard]] std::string place(std::size_t row, std::size_t column) const;

  /// NaN if the cell says that it is missing.
  [[nodiscard]] double number(std::size_t row, std::size_t column) const;

  /// Takes out the rows whose cell in that column meets the condition.
  void remove_rows(std::size_t column, const std::function<bool(std::string_view)>& condition);

  /// "FILE: line 7, column 3 (species): 'CELL' PROBLEM"
  [[nodiscard]] std::string about_cell(std::size_t row, std::size_t column, std::string_view problem) const;
  /// Throws that as ErrorKind::Input.
  [[noreturn]] void bad_cell(std::size_t row, std::size_t column, std::string_view problem) const;

 private:
  void find_columns();
  void check_rows() const;
  [[nodiscard]] bool has_decimal_commas() const;

  Csv csv_;
  std::vector<std::string> names_;   ///< Empty without a header.
  std::vector<std::uint32_t> rows_;  ///< Of `csv_`.
  std::vector<std::size_t> columns_;
  std::optional<std::size_t> row_names_;
  std::size_t width_ = 0;
  mutable std::optional<bool> decimal_commas_;  ///< Found when the first comma is met.
};

}  // namespace warpglass::workloads
