#include "workloads/data/table_header.h"

#include <algorithm>
#include <string>

#include "simt/base/text.h"
#include "workloads/data/cell_number.h"

namespace warpglass::workloads {
namespace {

constexpr std::size_t kMostRowsAboveData = 50;
constexpr std::size_t kRowsToCompare = 100;

/// How the cells of one row compare with those below them.
struct Likeness {
  std::size_t filled = 0;
  std::size_t alike = 0;   ///< Numbers above numbers, and words that come again.
  std::size_t unlike = 0;  ///< Words above numbers.
  bool has_likely_name = false;
};

Likeness likeness(const Csv& csv, std::size_t row, std::span<const std::string_view> likely_names) {
  std::vector<std::size_t> below;
  for (std::size_t other = row + 1; other < csv.rows() && below.size() < kRowsToCompare; ++other) {
    if (!csv.same_rows(row, other)) below.push_back(other);  // Files that were joined repeat their header.
  }
  Likeness result;
  for (std::size_t column = 0; column < csv.cells_in(row); ++column) {
    const std::string_view cell = csv.cell(row, column);
    if (cell.empty()) continue;
    ++result.filled;
    const auto numbers = std::ranges::count_if(below, [&](auto r) { return !!cell_number(csv.cell(r, column)); });
    const auto given = std::ranges::count_if(below, [&](auto r) { return !is_missing(csv.cell(r, column)); });
    const bool above_numbers = 2 * numbers > given;
    if (above_numbers && is_missing_number(cell)) continue;
    const bool repeats = std::ranges::any_of(below, [&](auto r) { return csv.cell(r, column) == cell; });
    if (above_numbers ? cell_number(cell).has_value() : repeats) {
      ++result.alike;
    } else {
      result.unlike += above_numbers ? 1 : 0;
      result.has_likely_name |= std::ranges::count(likely_names, to_lower(cell)) > 0;
    }
  }
  return result;
}

/// "0,1,2,3" is what pandas writes above columns that were never named.
bool numbers_its_columns(const Csv& csv, std::size_t row) {
  const std::size_t first = csv.cell(row, 0).empty() || csv.cell(row, 0).starts_with("Unnamed") ? 1 : 0;
  for (std::size_t column = first; column < std::max(csv.cells_in(row) - 1, first + 3); ++column) {
    if (csv.cell(row, column) != std::to_string(column - first)) return false;
  }
  return true;
}

}  // namespace

TableStart find_table_start(const Csv& csv, std::span<const std::string_view> likely_names) {
  const std::size_t width = csv.usual_width();
  std::optional<std::size_t> header;
  std::size_t header_filled = 0;
  for (std::size_t row = 0; row < std::min(csv.rows(), kMostRowsAboveData); ++row) {
    const Likeness like = likeness(csv, row, likely_names);
    const bool unnamed_first = csv.cell(row, 0).empty() && like.filled + 1 == width;
    const bool spans_table = 2 * like.filled > width || unnamed_first;
    if (spans_table && (like.has_likely_name || (!header && numbers_its_columns(csv, row)))) return {row, row + 1};

    const bool is_data = like.filled > 1 && like.alike > 0 && like.alike >= like.unlike;
    if (header) {
      // What seemed the header was a title, if this row fits the table better.
      const bool fits_better = like.filled > header_filled || csv.cells_in(*header) > width;
      if (like.alike > 0 || !fits_better) return {header, row};
    } else if (is_data && (spans_table || like.unlike == 0)) {
      return {std::nullopt, row};
    }
    if (spans_table) {
      header = row;
      header_filled = like.filled;
    }
  }
  return {header, header ? *header + 1 : 0};
}

}  // namespace warpglass::workloads
