#include "simt/instruments/declarations.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "simt/base/text.h"
#include "simt/ptx/names.h"

namespace warpglass::simt {
namespace {

bool is_word_letter(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

/// Words and single signs, each with its line. Comments and directives are left out.
std::vector<std::pair<std::string, int>> tokens_of(std::span<const std::string> lines) {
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

using SourceTokens = std::vector<std::pair<std::string, int>>;

/// The words of each parameter in the list that opens at this token, without what brackets hold.
std::vector<std::vector<std::string>> parameter_words(const SourceTokens& tokens, std::size_t open) {
  constexpr auto kQualifiers = std::to_array<std::string_view>(
      {"const", "volatile", "restrict", "__restrict", "__restrict__", "struct", "std", ":"});
  std::vector<std::vector<std::string>> parameters(1);
  int depth = 0;
  for (std::size_t at = open + 1; at < tokens.size() && (depth > 0 || tokens[at].first != ")"); ++at) {
    const std::string& token = tokens[at].first;
    if (depth == 0 && token == ",") {
      parameters.emplace_back();
    } else if (depth == 0 && std::ranges::count(kQualifiers, token) == 0) {
      parameters.back().push_back(token);
    }
    depth += (token == "(" || token == "[" || token == "<" ? 1 : 0) - (token == ")" || token == "]" || token == ">");
  }
  return parameters;
}

std::string pointee_in(const std::vector<std::string>& words) {
  if (std::ranges::count(words, "*") != 1) return "";
  return fmt::format("{}", fmt::join(words.begin(), std::ranges::find(words, "*"), " "));
}

}  // namespace

std::string shared_element_type(std::span<const std::string> text, int line, std::string_view name) {
  std::string found;
  std::vector<std::string> statement;
  for (const auto& [token, number] : tokens_of(text)) {
    if (number > line && !found.empty()) break;
    if (token != ";" && token != "{" && token != "}") {
      statement.push_back(token);
      continue;
    }
    if (std::string type = shared_type_in(statement, name); !type.empty()) found = std::move(type);
    statement.clear();
  }
  return found;
}

std::vector<DeclaredParameter> kernel_parameters(std::span<const std::string> text, int line, std::string_view kernel) {
  const SourceTokens tokens = tokens_of(text);
  std::vector<DeclaredParameter> found;
  bool is_global = false;
  for (std::size_t at = 0; at + 1 < tokens.size() && (tokens[at].second <= line || found.empty()); ++at) {
    const std::string& token = tokens[at].first;
    is_global = token == "__global__" || (is_global && token != ";" && token != "{");
    if (!is_global || token != kernel || tokens[at + 1].first != "(") continue;
    found.clear();
    for (const std::vector<std::string>& words : parameter_words(tokens, at + 1)) {
      const auto end = std::ranges::find_if(words, [](const std::string& word) { return word == "=" || word == "["; });
      const bool is_named = end - words.begin() > 1 && is_word_letter(end[-1].front());
      found.push_back({is_named ? end[-1] : "", pointee_in(words)});
    }
  }
  return found;
}

std::vector<std::string> mangled_pointees(const std::string& mangled) {
  const std::optional<std::string> signature = ptx::demangle(mangled);
  if (!signature) return {};
  const SourceTokens tokens = tokens_of(std::array{*signature});
  // The parameters are in the last pair of parentheses.
  std::size_t open = tokens.size() - 1;
  for (int depth = 0; open > 0; --open) {
    depth += (tokens[open].first == ")" ? 1 : 0) - (tokens[open].first == "(" ? 1 : 0);
    if (depth == 0) break;
  }
  std::vector<std::string> pointees;
  for (const std::vector<std::string>& words : parameter_words(tokens, open)) pointees.push_back(pointee_in(words));
  return pointees;
}

}  // namespace warpglass::simt
