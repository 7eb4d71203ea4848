#include "simt/ptx/opcode.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <unordered_map>

#include "simt/base/text.h"

namespace warpglass::simt::ptx {
namespace {

using Words = std::vector<std::string_view>;

/// One word of a row, such as "rn|rz?".
struct Choice {
  Words options;
  bool is_optional = false;

  [[nodiscard]] bool offers(std::string_view word) const { return std::ranges::find(options, word) != options.end(); }
};

struct SplitRow {
  const Syntax* syntax;
  std::vector<Choice> modifiers;
  std::vector<Choice> types;
};

std::vector<Choice> choices_of(std::string_view field) {
  std::vector<Choice> choices;
  for (std::string_view word : words_of(field)) {
    const bool is_optional = word.ends_with('?');
    if (is_optional) word.remove_suffix(1);
    choices.push_back({split(word, '|'), is_optional});
  }
  return choices;
}

const std::unordered_map<std::string_view, std::vector<SplitRow>>& rows_by_mnemonic() {
  static const auto kRows = [] {
    std::unordered_map<std::string_view, std::vector<SplitRow>> rows;
    for (const Syntax& syntax : syntax_table()) {
      const SplitRow row{&syntax, choices_of(syntax.modifiers), choices_of(syntax.types)};
      for (const std::string_view mnemonic : words_of(syntax.mnemonics)) rows[mnemonic].push_back(row);
    }
    return rows;
  }();
  return kRows;
}

void add_new(Words& to, const Words& more) {
  for (const std::string_view word : more) {
    if (std::ranges::find(to, word) == to.end()) to.push_back(word);
  }
}

/// ".lo, .hi or .wide"
std::string listed(const Words& words) {
  std::vector<std::string> dotted;
  for (const std::string_view word : words) dotted.push_back(fmt::format(".{}", word));
  return join_words(Words(dotted.begin(), dotted.end()));
}

/// How an opcode's modifiers differ from a row's.
struct Difference {
  Words extra;
  std::vector<const Choice*> missing;

  /// A forgotten modifier is a likelier mistake than a wrong one.
  [[nodiscard]] auto distance() const { return std::pair(extra.size(), missing.size()); }
};

Difference difference(const SplitRow& row, const Words& modifiers) {
  Difference found{.extra = modifiers};
  for (const Choice& choice : row.modifiers) {
    const auto chosen = std::ranges::find_if(found.extra, [&](std::string_view word) { return choice.offers(word); });
    if (chosen != found.extra.end()) {
      found.extra.erase(chosen);
    } else if (!choice.is_optional) {
      found.missing.push_back(&choice);
    }
  }
  return found;
}

std::string wrong_types(const std::vector<SplitRow>& rows, const OpcodeMatch& opcode) {
  Words offered;
  for (const SplitRow& row : rows) {
    if (row.types.size() == 1 && difference(row, opcode.modifiers).extra.empty())
      add_new(offered, row.types[0].options);
  }
  if (!offered.empty()) return "needs one type, which is " + listed(offered);
  return opcode.types.empty() ? "lacks its types" : "does not take these types";
}

/// `differences` are those from the rows that take the opcode's types.
std::string wrong_modifiers(const std::vector<Difference>& differences) {
  const Difference& nearest = *std::ranges::min_element(differences, {}, &Difference::distance);
  if (!nearest.extra.empty()) return fmt::format("cannot take .{} here", nearest.extra.front());
  Words needed;
  for (const Difference& other : differences) {
    if (other.distance() == nearest.distance()) add_new(needed, other.missing.front()->options);
  }
  return "needs " + listed(needed);
}

}  // namespace

Words words_of(std::string_view field) { return field.empty() ? Words{} : split(field, ' '); }

OpcodeMatch match_opcode(std::string_view opcode) {
  const Words words = split(opcode, '.');
  const auto found = rows_by_mnemonic().find(words.front());
  if (found == rows_by_mnemonic().end()) return {};
  const std::vector<SplitRow>& rows = found->second;

  OpcodeMatch match;
  for (const std::string_view word : std::span(words).subspan(1)) {
    const auto is_in = [&](const SplitRow& row) { return difference(row, {word}).extra.empty(); };
    if (const auto type = parse_type(word)) {
      match.types.push_back(*type);
    } else if (is_beyond_table(word) && std::ranges::none_of(rows, is_in)) {
      return {};
    } else {
      match.modifiers.push_back(word);
    }
  }

  std::vector<Difference> differences;
  for (const SplitRow& row : rows) {
    const auto offers = [](const Choice& choice, Type type) { return choice.offers(to_string(type)); };
    if (!std::ranges::equal(row.types, match.types, offers)) continue;
    const Difference& last = differences.emplace_back(difference(row, match.modifiers));
    if (last.extra.empty() && last.missing.empty()) {
      match.syntax = row.syntax;
      return match;
    }
  }
  match.error = differences.empty() ? wrong_types(rows, match) : wrong_modifiers(differences);
  return match;
}

}  // namespace warpglass::simt::ptx
