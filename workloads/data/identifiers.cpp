#include "workloads/data/identifiers.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <unordered_set>
#include <utility>

#include "workloads/data/cell_number.h"
#include "workloads/data/tokens.h"

namespace warpglass::workloads {
namespace {

/// Anywhere in a name: "PassengerId", "id_patient".
constexpr auto kIdentifierWords = std::to_array<std::string_view>({"id", "uid", "uuid", "guid", "rowid", "userid"});
/// At its end, where they may also name a measurement: "Sample code number", but "Body mass index".
constexpr auto kNumberingWords = std::to_array<std::string_view>(
    {"index", "idx", "no",   "nr",   "num",    "number", "row",    "rownum", "rownames", "serial",
     "sno",   "key", "code", "name", "sample", "case",   "record", "obs",    "subject",  "patient"});

/// "PassengerId" and "passenger_id" both give "passenger" and "id".
std::vector<std::string> words_of_heading(std::string_view heading) {
  std::string spaced;
  for (const unsigned char letter : heading) {
    if (std::isupper(letter) != 0 && !spaced.empty() && std::islower(static_cast<unsigned char>(spaced.back())) != 0)
      spaced += ' ';
    spaced += static_cast<char>(letter);
  }
  return split_words(spaced);
}

bool holds_fractions(const Table& table, std::size_t column) {
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::optional<double> value = cell_number(table.cell(row, column));
    if (value && *value != std::floor(*value)) return true;
  }
  return false;
}

std::size_t different_cells(const Table& table, std::size_t column) {
  std::unordered_set<std::string_view> cells;
  for (std::size_t row = 0; row < table.rows(); ++row) cells.insert(table.cell(row, column));
  return cells.size();
}

bool is_named_as_identifier(const Table& table, std::size_t column) {
  const std::string_view heading = table.heading(column);
  const std::vector<std::string> words = words_of_heading(heading);
  const bool is_id = std::ranges::find_first_of(words, kIdentifierWords) != words.end();
  // Pandas reads a column with no name as "Unnamed: 0".
  const bool may_number =
      heading == "#" ||
      (!words.empty() && (words.front() == "unnamed" || std::ranges::count(kNumberingWords, words.back()) > 0));
  if ((!is_id && !may_number) || holds_fractions(table, column)) return false;
  constexpr std::size_t kMostCategories = 20;  // As a "region_id" may have.
  const std::size_t different = different_cells(table, column);
  if (is_id) return different > kMostCategories || 2 * different > table.rows();
  return 10 * different >= (words.size() <= 1 || words.front() == "unnamed" ? 5 : 9) * table.rows();
}

/// Whether it counts up or down in even steps, as row numbers do, even after some rows were removed or files were
/// joined.
bool counts_rows(const Table& table, std::size_t column) {
  constexpr std::size_t kFewestRows = 10;
  constexpr double kFirstTimestamp = 1e9;  // Readings a second apart count in ones too.
  if (table.rows() < kFewestRows) return false;
  std::array<std::size_t, 2> even_steps{};  // Up, and down.
  std::array<std::size_t, 2> all_steps{};
  double previous = 0;
  double previous_step = 0;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::optional<double> value = cell_number(table.cell(row, column));
    if (!value || *value != std::floor(*value) || std::abs(*value) >= kFirstTimestamp) return false;
    const double step = *value - std::exchange(previous, *value);
    if (row == 0 || step == 0) continue;
    ++all_steps[step < 0];
    even_steps[step < 0] += std::exchange(previous_step, step) == step || std::abs(step) == 1 ? 1 : 0;
  }
  const std::size_t steps = table.rows() - 1;
  const std::size_t way = all_steps[1] > all_steps[0] ? 1 : 0;
  // An hour of the day counts in ones as well, but starts again many times.
  constexpr std::size_t kMostJoins = 3;
  return all_steps[1 - way] <= kMostJoins && 10 * all_steps[way] >= 9 * steps && 3 * even_steps[way] >= steps;
}

}  // namespace

bool identifies_rows(const Table& table, std::size_t column) {
  return is_named_as_identifier(table, column) || counts_rows(table, column);
}

}  // namespace warpglass::workloads
