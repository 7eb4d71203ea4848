#include "simt/base/text.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>
#include <ranges>
#include <vector>

#include "simt/base/error.h"

namespace warpglass {
namespace {

template <class T>
std::optional<T> read_whole_text(std::string_view text) {
  std::string digits(trim(text));
  std::erase(digits, '_');
  if (digits.starts_with('+')) digits.erase(0, 1);
  T value{};
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc{} || end != digits.data() + digits.size()) return std::nullopt;
  return value;
}

/// Insertions, deletions, changes and swaps of neighbours that turn `a` into `b`.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      const std::size_t change = a[i - 1] == b[j - 1] ? 0 : 1;
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + change});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const auto first = text.find_first_not_of(kSpace);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (const auto part : std::views::split(text, separator)) parts.emplace_back(part.begin(), part.end());
  return parts;
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::uint64_t parse_count(std::string_view what, std::string_view text, std::uint64_t least, std::uint64_t most) {
  auto count = read_whole_text<std::uint64_t>(text);
  if (!count) {
    const auto number = read_whole_text<double>(text);
    if (!number || *number != std::floor(*number)) {
      fail(ErrorKind::Input, "{} must be a whole number, not '{}'", what, text);
    }
    if (*number < 0) fail(ErrorKind::Input, "{} must be at least {}, not {}", what, least, text);
    if (*number >= 0x1p64) fail(ErrorKind::Input, "{} must be at most {}, not {}", what, most, text);
    count = static_cast<std::uint64_t>(*number);
  }
  if (*count < least) fail(ErrorKind::Input, "{} must be at least {}, not {}", what, least, text);
  if (*count > most) fail(ErrorKind::Input, "{} must be at most {}, not {}", what, most, text);
  return *count;
}

double parse_number(std::string_view what, std::string_view text) {
  const auto number = read_whole_text<double>(text);
  if (!number || !std::isfinite(*number)) fail(ErrorKind::Input, "{} must be a number, not '{}'", what, text);
  return *number;
}

std::size_t parse_choice(std::string_view what, std::string_view text, std::span<const std::string_view> choices) {
  const auto found = std::ranges::find(choices, to_lower(trim(text)));
  if (found == choices.end()) fail(ErrorKind::Input, "{} must be {}, not '{}'", what, join_words(choices), text);
  return static_cast<std::size_t>(found - choices.begin());
}

std::string suggestion(std::string_view typed, std::span<const std::string_view> names) {
  constexpr std::size_t kLongestName = 100;
  const std::string lower = to_lower(typed.substr(0, kLongestName));
  std::string_view best;
  std::size_t least = std::max<std::size_t>(1, lower.size() / 3) + 1;
  for (const std::string_view name : names) {
    const bool is_part = lower.size() >= 3 && name.find(lower) != std::string_view::npos;
    std::size_t distance = edit_distance(lower, to_lower(name));
    if (is_part) distance = std::min<std::size_t>(distance, 1);
    if (distance < least) {
      least = distance;
      best = name;
    }
  }
  return best.empty() ? "" : fmt::format("; did you mean '{}'?", best);
}

std::string join_words(std::span<const std::string_view> words, std::string_view conjunction) {
  std::string text;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (i > 0) text += i + 1 < words.size() ? ", " : fmt::format(" {} ", conjunction);
    text += words[i];
  }
  return text;
}

}  // namespace warpglass
