#include "workloads/data/labels.h"

#include <algorithm>
#include <map>
#include <set>
#include <variant>

#include "simt/base/error.h"
#include "simt/base/text.h"
#include "simt/instruments/profile/format.h"
#include "workloads/data/cell_number.h"

namespace warpglass::workloads {
namespace {

using ClassKey = std::variant<double, std::string>;

/// If so, a word among them is a mistake and not one more class.
bool nearly_all_numbers(const Table& table, std::size_t column, bool counts_missing) {
  std::size_t numbers = 0;
  std::size_t given = 0;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    numbers += cell_number(table.cell(row, column)) ? 1 : 0;
    given += is_missing(table.cell(row, column)) ? 0 : 1;
  }
  return 4 * numbers >= 3 * (counts_missing ? table.rows() : given);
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

std::vector<std::string> sorted_classes(const Table& table, std::size_t column) {
  const bool numeric = nearly_all_numbers(table, column, true);
  std::set<ClassKey> keys;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::string_view text = table.cell(row, column);
    const std::optional<double> value = numeric ? cell_number(text) : std::nullopt;
    if (numeric && !value) table.bad_cell(row, column, "is not a number, as the other labels are");
    keys.insert(value ? ClassKey(*value + 0.0) : ClassKey(to_lower(text)));
  }
  check_class_count(table, column, keys.size());
  std::vector<std::string> classes;
  classes.reserve(keys.size());
  for (const ClassKey& key : keys)
    classes.push_back(std::visit([](const auto& value) { return fmt::format("{}", value); }, key));
  return classes;
}

void warn_of_lone_label(const Table& table, std::size_t column, const std::vector<Index>& labels, Dataset& data) {
  std::vector<std::size_t> counts(data.classes.size());
  for (const Index index : labels) ++counts[index];
  const auto lone = std::ranges::find_if(labels, [&](Index index) { return counts[index] == 1; });
  if (lone == labels.end()) return;
  data.warnings.push_back(table.about_cell(lone - labels.begin(), column, "is a class of its own, in no other row"));
}

}  // namespace

void drop_unlabelled_rows(Table& table, std::size_t column, Dataset& data) {
  const bool numeric = nearly_all_numbers(table, column, false);
  const auto is_no_label = [&](std::string_view text) {
    if (data.preparation.has_format_1_rules) return text.empty();
    return numeric ? !cell_number(text) && is_missing_number(text) : is_missing(text);
  };
  const std::size_t rows = table.rows();
  std::size_t first = 0;
  while (first < rows && !is_no_label(table.cell(first, column))) ++first;
  if (first == rows) return;
  const std::string place = table.place(first, column);
  table.remove_rows(column, is_no_label);
  if (table.rows() == 0)
    fail(ErrorKind::Input, "{}: {} has no labels; choose another with --label", table.name(), table.describe(column));
  data.warnings.push_back(fmt::format(
      "{}: {} left out; the first is at {}", table.name(),
      simt::format_counted(rows - table.rows(), "row has no label, and is", "rows have no label, and are"), place));
}

Rows read_labels(const Table& table, std::size_t column, Dataset& data) {
  const bool is_first = data.classes.empty();
  if (is_first) data.classes = sorted_classes(table, column);
  std::map<std::string, Index> indices;
  for (const std::string& name : data.classes) indices.emplace(name, static_cast<Index>(indices.size()));
  std::vector<Index> labels;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::string_view text = table.cell(row, column);
    auto found = indices.find(to_lower(text));
    if (const auto value = cell_number(text); value && found == indices.end())
      found = indices.find(fmt::format("{}", *value + 0.0));
    if (found == indices.end()) table.bad_cell(row, column, "is not one of the checkpoint's classes");
    labels.push_back(found->second);
  }
  if (is_first) warn_of_lone_label(table, column, labels, data);
  return {{}, std::move(labels)};
}

}  // namespace warpglass::workloads
