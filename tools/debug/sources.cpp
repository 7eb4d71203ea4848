#include "tools/debug/sources.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "simt/base/files.h"
#include "simt/base/text.h"
#include "tools/debug/unit.h"

namespace warpglass::debug {
namespace {

bool is_word_letter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

/// Words and single signs, each with its line. Comments and directives are left out.
std::vector<std::pair<std::string, int>> tokens_of(const std::vector<std::string>& lines) {
  std::vector<std::pair<std::string, int>> tokens;
  bool in_comment = false;
  for (int number = 1; number <= std::ssize(lines); ++number) {
    for (std::string_view rest = trim(lines[number - 1]); !rest.empty();) {
      std::size_t length = std::max<std::size_t>(1, std::ranges::find_if_not(rest, is_word_letter) - rest.begin());
      if (rest.starts_with(in_comment ? "*/" : "/*")) {
        in_comment = !in_comment;
        length = 2;
      } else if (!in_comment) {
        if (rest.starts_with("//") || rest.starts_with('#')) break;
        tokens.emplace_back(rest.substr(0, length), number);
      }
      rest = trim(rest.substr(length));
    }
  }
  return tokens;
}

/// The element type that a statement such as `__shared__ float a[4], b[4]` gives `name`; empty if it gives none.
std::string shared_type_in(const std::vector<std::string>& statement, std::string_view name) {
  constexpr auto kQualifiers = std::to_array<std::string_view>(
      {"__shared__", "__device__", "extern", "static", "volatile", "__align__", "alignas"});
  if (std::ranges::count(statement, "__shared__") == 0) return "";
  std::vector<std::string> words;  // Outside brackets.
  int depth = 0;
  for (const std::string& token : statement) {
    if (token == "(" || token == "[") ++depth;
    if (depth == 0 && std::ranges::count(kQualifiers, token) == 0) words.push_back(token);
    if (token == ")" || token == "]") --depth;
  }
  const auto named = std::ranges::find(words, name);
  const auto first_end = std::ranges::find(words, ",");
  if (named == words.end() || first_end == words.begin() || std::ranges::count(words, "*") != 0) return "";
  return fmt::format("{}", fmt::join(words.begin(), first_end - 1, " "));
}

}  // namespace

const std::vector<std::string>& Sources::lines(const std::string& file) {
  const auto [entry, added] = files_.try_emplace(file);
  try {
    if (added && is_regular_file(folder_ / file)) entry->second = lines_of(read_file(folder_ / file));
  } catch (const std::exception&) {
    entry->second.clear();  // Whoever shows the file says that it is missing.
  }
  return entry->second;
}

std::string Sources::shared_element_type(const simt::SourceLine& where, std::string_view name) {
  std::string found;
  std::vector<std::string> statement;
  for (const auto& [text, line] : tokens_of(lines(where.file))) {
    if (line > where.line && !found.empty()) break;
    if (text != ";" && text != "{" && text != "}") {
      statement.push_back(text);
      continue;
    }
    if (std::string type = shared_type_in(statement, name); !type.empty()) found = std::move(type);
    statement.clear();
  }
  return found;
}

}  // namespace warpglass::debug
