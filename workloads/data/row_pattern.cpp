#include "workloads/data/row_pattern.h"

#include <algorithm>
#include <map>

#include "simt/base/text.h"
#include "workloads/data/cell_number.h"

namespace warpglass::workloads {
namespace {

constexpr std::size_t kMostLabelValues = 1000;

bool has_quote(std::string_view text) { return text.find('"') != std::string_view::npos; }

std::vector<std::string_view> filled_lines(std::string_view text) {
  std::vector<std::string_view> lines = split(text, '\n');
  std::erase_if(lines, [](std::string_view line) { return trim(line).empty(); });
  return lines;
}

}  // namespace

RowPattern::RowPattern(std::string_view text, char separator) : separator_(separator) {
  std::map<std::size_t, std::vector<std::string_view>> lines_by_width{{0, {}}};
  for (const std::string_view line : filled_lines(text)) {
    if (!has_quote(line)) lines_by_width[std::ranges::count(line, separator) + 1].push_back(line);
  }
  const auto& [width, lines] =
      *std::ranges::max_element(lines_by_width, {}, [](const auto& entry) { return entry.second.size(); });
  rows_ = lines.size();
  columns_.resize(width);
  for (const std::string_view line : lines) {
    for (std::size_t i = 0; const std::string_view cell : split(line, separator)) {
      Column& column = columns_[i++];
      column.numbers += cell_number(trim(cell)) ? 1 : 0;
      if (column.values.size() <= kMostLabelValues) column.values.insert(trim(cell));
    }
  }
}

bool RowPattern::fits(std::string_view line) const {
  const std::vector<std::string_view> cells = split(line, separator_);
  if (cells.size() != columns_.size() || cells.size() < 2) return false;
  bool has_evidence = separator_ == '\t';  // Prose is full of commas, but holds no tabs.
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const Column& column = columns_[i];
    const std::string_view cell = trim(cells[i]);
    const bool of_numbers = 2 * column.numbers > rows_;
    const bool of_labels = column.values.size() <= std::min(kMostLabelValues, rows_ / 2);
    if (has_quote(cell) || is_missing(cell) || (!of_numbers && !of_labels)) continue;
    if (of_numbers ? !cell_number(cell) : !column.values.contains(cell)) return false;
    has_evidence = true;
  }
  return has_evidence;
}

bool RowPattern::fits_lines(std::string_view lines) const {
  const std::vector<std::string_view> all = filled_lines(lines);
  const auto fitting = std::ranges::count_if(all, [&](std::string_view line) { return fits(line); });
  return 2 * fitting > std::ssize(all) && fits(all.front()) && fits(all.back());
}

}  // namespace warpglass::workloads
