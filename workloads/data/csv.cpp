// The usual CSV libraries take the separator as given, and either refuse a quote that is only part of the text, which
// tab-separated corpora are full of, or let it swallow the following rows.
#include "workloads/data/csv.h"

#include <algorithm>
#include <map>

#include "simt/core/error.h"
#include "simt/core/text.h"

namespace warpglass::workloads {
namespace {

void skip_blanks(std::string_view& text, char separator) {
  text.remove_prefix(std::min(text.find_first_not_of(separator == '\t' ? " " : " \t"), text.size()));
}

bool at_row_end(std::string_view text) { return text.empty() || text.front() == '\n'; }

}  // namespace

Csv::Csv(std::string_view text, std::string name) : name_(std::move(name)) {
  const char separator = find_separator(text);
  read_rows(text, separator, text.size());
  if (open_quote_line_ != 0 && separator != '\t') {
    fail(ErrorKind::Input, "{}: line {}: a cell opens a quote and never closes it", name_, open_quote_line_);
  }
}

Csv::Csv(std::string_view text, char separator, std::size_t most_rows) { read_rows(text, separator, most_rows); }

char Csv::find_separator(std::string_view text) {
  constexpr std::size_t kSampleRows = 200;
  char best = ',';
  std::size_t best_rows = 0;
  // The first wins a tie, so that "1,5;2,5" is two cells. Spaces are in all prose, and so are the last resort.
  for (const char separator : {'\t', ';', '|', ',', ' '}) {
    const Csv sample(text, separator, kSampleRows);
    const std::size_t width = sample.usual_width();
    const auto agreeing = static_cast<std::size_t>(std::ranges::count(sample.rows_, width, &Row::cells));
    const bool plausible = separator != ' ' || (best_rows == 0 && 2 * agreeing > sample.rows());
    if (width > 1 && agreeing > best_rows && plausible) {
      best = separator;
      best_rows = agreeing;
    }
  }
  return best;
}

void Csv::read_rows(std::string_view text, char separator, std::size_t most_rows) {
  for (; !text.empty() && rows_.size() < most_rows; ++line_) {
    Row row{.first_cell = static_cast<std::uint32_t>(cell_starts_.size() - 1), .line = line_};
    for (bool more = true; more; ++row.cells) {
      skip_blanks(text, separator);
      if (!text.starts_with('"') || !read_quoted_cell(text, separator)) {
        const auto* end = std::ranges::find_if(text, [&](char c) { return c == separator || c == '\n'; });
        characters_ += trim({text.begin(), end});
        text = {end, text.end()};
      }
      cell_starts_.push_back(static_cast<std::uint32_t>(characters_.size()));
      if (separator == ' ') skip_blanks(text, separator);
      more = !at_row_end(text);
      if (text.starts_with(more ? separator : '\n')) text.remove_prefix(1);
    }
    if (cell_starts_.back() == cell_starts_[row.first_cell]) {
      cell_starts_.resize(row.first_cell + 1);
    } else {
      rows_.push_back(row);
    }
  }
}

/// Reads nothing, and returns false, if the opening quote turns out to be part of the text.
bool Csv::read_quoted_cell(std::string_view& text, char separator) {
  std::string unquoted;
  std::string_view rest = text.substr(1);
  for (std::size_t quote = 0; (quote = rest.find('"')) != std::string_view::npos; rest.remove_prefix(1)) {
    unquoted += rest.substr(0, quote);
    rest.remove_prefix(quote + 1);
    if (rest.starts_with('"')) {
      unquoted += '"';
      continue;
    }
    if (separator != ' ') skip_blanks(rest, separator);
    if (at_row_end(rest) || rest.front() == separator) {
      characters_ += trim(unquoted);
      line_ += static_cast<std::uint32_t>(std::ranges::count(unquoted, '\n'));
      text = rest;
      return true;
    }
    if (unquoted.find('\n') == std::string::npos) return false;
    break;
  }
  if (open_quote_line_ == 0) open_quote_line_ = line_;
  return false;
}

std::string_view Csv::cell(std::size_t row, std::size_t column) const {
  if (column >= rows_[row].cells) return {};
  const std::size_t index = rows_[row].first_cell + column;
  return std::string_view(characters_).substr(cell_starts_[index], cell_starts_[index + 1] - cell_starts_[index]);
}

bool Csv::same_rows(std::size_t a, std::size_t b) const {
  for (std::size_t column = 0; column < std::max(cells_in(a), cells_in(b)); ++column) {
    if (cell(a, column) != cell(b, column)) return false;
  }
  return true;
}

std::size_t Csv::usual_width() const {
  std::map<std::size_t, std::size_t, std::greater<>> rows_by_width{{0, 0}};
  for (const Row& row : rows_) ++rows_by_width[row.cells];
  return std::ranges::max_element(rows_by_width, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace warpglass::workloads
