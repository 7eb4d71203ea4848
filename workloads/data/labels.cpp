#include "workloads/data/labels.h"

#include <map>
#include <variant>

#include "simt/core/error.h"
#include "simt/core/text.h"
#include "workloads/data/cell_number.h"

namespace warpglass::workloads {
namespace {

using ClassKey = std::variant<double, std::string>;

/// If so, a word among them is a mistake and not one more class.
bool nearly_all_numbers(const Table& table, std::size_t column) {
  std::size_t numbers = 0;
  for (std::size_t row = 0; row < table.rows(); ++row) numbers += cell_number(table.cell(row, column)) ? 1 : 0;
  return 4 * numbers >= 3 * table.rows();
}

void check_class_count(const Table& table, std::size_t column, std::size_t count) {
  constexpr std::size_t kMostClasses = 1000;
  constexpr std::size_t kFewClasses = 10;
  if (count < 2) {
    fail(ErrorKind::Input, "{}: {} has the same label in every row; choose another with --label", table.name(),
         table.describe(column));
  }
  if (count > kMostClasses || (count > kFewClasses && 2 * count > table.rows())) {
    fail(ErrorKind::Input,
         "{}: {} has {} different values in {} rows, too many for classes; choose another with --label", table.name(),
         table.describe(column), count, table.rows());
  }
}

std::string warn_of_lone_label(const Table& table, std::size_t column, const Labels& labels) {
  std::vector<std::size_t> counts(labels.classes.size());
  for (const Index index : labels.of_row) ++counts[index];
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (counts[labels.of_row[row]] == 1) return table.about_cell(row, column, "is a class of its own, in no other row");
  }
  return {};
}

}  // namespace

Labels read_labels(const Table& table, std::size_t column) {
  const bool numeric = nearly_all_numbers(table, column);
  const auto key = [&](std::size_t row) -> ClassKey {
    const std::string_view text = table.cell(row, column);
    if (text.empty()) table.bad_cell(row, column, "is empty, and a label is needed");
    if (!numeric) return to_lower(text);
    const std::optional<double> value = cell_number(text);
    if (!value) table.bad_cell(row, column, "is not a number, as the other labels are");
    return *value;
  };
  std::map<ClassKey, Index> indices;
  for (std::size_t row = 0; row < table.rows(); ++row) indices.try_emplace(key(row));
  check_class_count(table, column, indices.size());

  Labels labels;
  for (auto& [name, index] : indices) {
    index = static_cast<Index>(labels.classes.size());
    labels.classes.push_back(std::visit([](const auto& value) { return fmt::format("{}", value); }, name));
  }
  for (std::size_t row = 0; row < table.rows(); ++row) labels.of_row.push_back(indices.at(key(row)));
  labels.warning = warn_of_lone_label(table, column, labels);
  return labels;
}

}  // namespace warpglass::workloads
