#include "workloads/data/table_columns.h"

#include <algorithm>
#include <array>
#include <set>

#include "simt/base/error.h"
#include "simt/base/text.h"
#include "simt/instruments/profile/format.h"
#include "workloads/data/identifiers.h"

namespace warpglass::workloads {
namespace {

using Columns = std::vector<std::size_t>;

constexpr auto kLabelNames = std::to_array<std::string_view>({"label", "labels", "class", "target", "sentiment"});

std::optional<std::size_t> named_label_column(const Table& table, std::string_view label) {
  return label.empty() ? table.find_column(kLabelNames) : table.column(label);
}

Columns columns_but(const Table& table, std::size_t column) {
  Columns columns = table.columns();
  std::erase(columns, column);
  return columns;
}

Columns named_inputs(const Table& table, std::string_view list) {
  Columns columns;
  for (const std::string_view name : split(list, ',')) columns.push_back(table.column(name));
  return columns;
}

/// Where the checkpoint's column is in this table: under its name, or in its place if either table has no header.
std::size_t column_as_before(const Table& table, const Preparation& earlier, std::size_t place) {
  const std::string_view name = earlier.columns[place];
  const Columns& columns = table.columns();
  if (!name.empty() && table.has_header()) {
    if (place < columns.size() && to_lower(table.heading(columns[place])) == name) return columns[place];
    if (const auto moved = table.find_column({&name, 1})) return *moved;
    fail(ErrorKind::Input, "{} has no column '{}', which the checkpoint was trained with", table.name(),
         simt::printable(name));
  }
  if (columns.size() != earlier.columns.size()) {
    fail(ErrorKind::Input,
         "{} has {} columns and the checkpoint's table had {}, and there are no names to match them by", table.name(),
         columns.size(), earlier.columns.size());
  }
  return columns[place];
}

ColumnRoles roles_as_before(const Table& table, const Reading& reading) {
  const Preparation& earlier = reading.earlier;
  ColumnRoles roles{reading.label.empty() ? column_as_before(table, earlier, earlier.label)
                                          : table.column(reading.label)};
  for (const std::size_t place : earlier.inputs) roles.inputs.push_back(column_as_before(table, earlier, place));
  return roles;
}

ColumnRoles noted(ColumnRoles roles, const Table& table, Preparation& preparation) {
  if (std::ranges::count(roles.inputs, roles.label) > 0) {
    fail(ErrorKind::Input, "{}: {} cannot be both the label and an input", table.name(), table.describe(roles.label));
  }
  const Columns& columns = table.columns();
  const auto place_of = [&](std::size_t column) -> std::size_t {
    return std::ranges::find(columns, column) - columns.begin();
  };
  preparation.columns.clear();
  for (const std::size_t column : columns) preparation.columns.push_back(to_lower(table.heading(column)));
  preparation.inputs.resize(roles.inputs.size());
  std::ranges::transform(roles.inputs, preparation.inputs.begin(), place_of);
  preparation.label = place_of(roles.label);
  return roles;
}

std::size_t column_with_most_text(const Table& table, const Columns& columns) {
  return std::ranges::max(columns, {}, [&](std::size_t column) {
    std::size_t characters = 0;
    for (std::size_t row = 0; row < table.rows(); ++row) characters += table.cell(row, column).size();
    return characters;
  });
}

std::size_t column_with_fewest_values(const Table& table) {
  return std::ranges::min(table.columns(), {}, [&](std::size_t column) {
    std::set<std::string_view> values;
    for (std::size_t row = 0; row < table.rows(); ++row) values.insert(table.cell(row, column));
    return std::pair(values.size() < 2, values.size());
  });
}

ColumnRoles first_roles_of_numbers(const Table& table, const Reading& reading) {
  Columns measured = table.columns();
  if (!reading.earlier.has_format_1_rules) {
    std::erase_if(measured, [&](std::size_t column) { return identifies_rows(table, column); });
  }
  const std::optional<std::size_t> named = named_label_column(table, reading.label);
  const std::size_t label = named.value_or(measured.empty() ? table.columns().back() : measured.back());
  if (!reading.features.empty()) return {label, named_inputs(table, reading.features)};
  std::erase(measured, label);
  return {label, measured.empty() ? columns_but(table, label) : measured};
}

}  // namespace

Table labelled_table(Csv csv, const Reading& reading) {
  const std::string lower = to_lower(trim(reading.label));
  std::vector<std::string_view> names(kLabelNames.begin(), kLabelNames.end());
  names.emplace_back(lower);
  if (!reading.earlier.columns.empty()) names.emplace_back(reading.earlier.columns[reading.earlier.label]);
  return {std::move(csv), names};
}

ColumnRoles columns_of_numbers(const Table& table, const Reading& reading, Dataset& data) {
  const bool is_first = reading.earlier.columns.empty();
  const ColumnRoles roles = is_first ? first_roles_of_numbers(table, reading) : roles_as_before(table, reading);
  const auto warn = [&](std::size_t column, std::string_view words) {
    data.warnings.push_back(fmt::format("{}: {} {}", table.name(), table.describe(column), words));
  };
  if (const auto column = table.row_names()) warn(*column, "has no name, so it is taken for row numbers and left out");
  for (const std::size_t column : reading.features.empty() ? columns_but(table, roles.label) : Columns()) {
    if (std::ranges::count(roles.inputs, column) == 0) {
      warn(column, is_first ? "only numbers or names the rows, so it is left out; --features chooses the columns"
                            : "is left out, since the checkpoint was trained without it");
    } else if (reading.earlier.has_format_1_rules && identifies_rows(table, column)) {
      warn(column,
           "only numbers the rows, but the checkpoint was trained on it, so the accuracy may be too high; train anew "
           "to leave it out");
    } else if (is_first && identifies_rows(table, column)) {
      warn(column, "seems only to number the rows, so the accuracy may mean nothing; but there is no other input");
    }
  }
  return noted(roles, table, data.preparation);
}

ColumnRoles columns_of_sentences(const Table& table, const Reading& reading, Dataset& data) {
  if (!reading.earlier.columns.empty()) return noted(roles_as_before(table, reading), table, data.preparation);
  const std::optional<std::size_t> named = named_label_column(table, reading.label);
  ColumnRoles roles{named ? *named : column_with_fewest_values(table), named_inputs(table, reading.features)};
  if (roles.inputs.size() > 1)
    fail(ErrorKind::Input, "--features must name one column of text, not {}", roles.inputs.size());
  if (roles.inputs.empty()) roles.inputs = {column_with_most_text(table, columns_but(table, roles.label))};
  return noted(roles, table, data.preparation);
}

}  // namespace warpglass::workloads
