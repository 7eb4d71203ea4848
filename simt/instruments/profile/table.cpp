#include "simt/instruments/profile/table.h"

#include <algorithm>

#include "simt/instruments/profile/format.h"

namespace warpglass::simt {

Table::Table(std::string first_heading, std::vector<Column> others)
    : aligns_{Align::Left}, rows_{{std::move(first_heading)}} {
  for (Column& column : others) {
    aligns_.push_back(column.align);
    rows_.front().push_back(std::move(column.heading));
  }
}

void Table::add_row(std::string_view name, std::vector<std::string> cells) {
  cells.insert(cells.begin(), printable(name, kPageColumns));
  cells.resize(aligns_.size());
  rows_.push_back(std::move(cells));
}

std::string Table::text(Painter paint) const {
  constexpr std::size_t kGap = 2;
  std::vector<std::size_t> widths(aligns_.size());
  std::size_t used = 0;
  for (std::size_t column = 1; column < widths.size(); ++column) {
    for (const auto& row : rows_) widths[column] = std::max(widths[column], display_width(row[column]));
    used += kGap + widths[column];
  }
  for (const auto& row : rows_) {
    const std::size_t width = display_width(row.front());
    if (used + width <= kPageColumns) widths.front() = std::max(widths.front(), width);
  }

  std::string text;
  for (const auto& row : rows_) {
    std::string line = row.front();
    if (display_width(line) > widths.front()) {
      text += line + '\n';
      if (std::all_of(row.begin() + 1, row.end(), [](const std::string& cell) { return cell.empty(); })) continue;
      line.clear();
    }
    line.append(widths.front() - display_width(line), ' ');
    for (std::size_t column = 1; column < widths.size(); ++column) {
      const std::string padding(widths[column] - display_width(row[column]), ' ');
      line.append(kGap, ' ').append(aligns_[column] == Align::Left ? row[column] + padding : padding + row[column]);
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += (&row == &rows_.front() ? paint(Style::Bold, line) : line) + '\n';
  }
  return text;
}

}  // namespace warpglass::simt
