#include "workloads/data/cell_number.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include "simt/base/text.h"

namespace warpglass::workloads {
namespace {

std::optional<double> plain_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || !std::isfinite(value)) return std::nullopt;
  return value;
}

}  // namespace

std::optional<double> cell_number(std::string_view cell) {
  constexpr std::string_view kMinusSign = "−";
  if (const auto value = plain_number(cell)) return value;
  std::string text = to_lower(cell.substr(cell.starts_with('+') ? 1 : 0));
  if (text == "true" || text == "false") return text == "true" ? 1 : 0;
  if (text.starts_with(kMinusSign)) text.replace(0, kMinusSign.size(), 1, '-');
  std::ranges::replace(text, ',', '.');
  return plain_number(text);
}

bool is_missing(std::string_view cell) {
  constexpr auto kMarks =
      std::to_array<std::string_view>({"", "?", "na", "n/a", "n.a.", "nan", "-nan", "null", "<na>", "#n/a", "#na",
                                       "\\n", "#null!", "#div/0!", "#value!", "#num!"});
  constexpr std::size_t kLongestMark = 7;
  return cell.size() <= kLongestMark && std::ranges::count(kMarks, to_lower(cell)) > 0;
}

bool is_missing_number(std::string_view cell) {
  constexpr auto kMarks = std::to_array<std::string_view>(
      {"-", "--", "---", "–", "—", ".", "..", "*", "??", "none", "nil", "missing", "unknown"});
  return is_missing(cell) || std::ranges::count(kMarks, to_lower(cell)) > 0;
}

bool may_group_thousands(std::string_view cell) {
  cell.remove_prefix(std::min(cell.find_first_of("0123456789,"), cell.size()));
  const std::size_t comma = cell.find(',');
  return comma >= 1 && comma <= 3 && cell.size() == comma + 4 && cell.front() != '0';
}

}  // namespace warpglass::workloads
