#include "simt/ptx/outline.h"

#include <algorithm>
#include <array>
#include <set>

namespace warpglass::simt::ptx {
namespace {

using CharacterSet = std::array<bool, 256>;

constexpr CharacterSet set_of(std::string_view characters) {
  CharacterSet set{};
  for (const char c : characters) set[static_cast<unsigned char>(c)] = true;
  return set;
}

constexpr CharacterSet kWordParts = set_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$%.");
constexpr CharacterSet kBlanks = set_of(" \t\n\v\f\r");
constexpr CharacterSet kBlockParts = set_of("{}/\"");

/// Far coarser than the lexer, and far quicker inside braces.
class Skimmer {
 public:
  explicit Skimmer(std::string_view text) : text_(text) {}

  [[nodiscard]] std::size_t position() const { return position_; }

  /// A word, a string or one other character. Empty at the end.
  std::string_view take() {
    do {
      skip_while(kBlanks, true);
    } while (skip_comment());
    const std::size_t start = position_;
    skip_while(kWordParts, true);
    if (position_ == start && start < text_.size()) {
      ++position_;
      if (text_[start] == '"') skip_past("\"");
    }
    return text_.substr(start, position_ - start);
  }

  void skip_past(std::string_view end) {
    const std::size_t found = text_.find(end, position_);
    position_ = found == std::string_view::npos ? text_.size() : found + end.size();
  }

  /// After its opening brace.
  void skip_block() {
    for (std::size_t depth = 1; depth > 0 && position_ < text_.size();) {
      skip_while(kBlockParts, false);
      if (skip_comment()) continue;
      const std::string_view next = take();
      if (next == "{") ++depth;
      if (next == "}") --depth;
    }
  }

 private:
  void skip_while(const CharacterSet& set, bool is_member) {
    while (position_ < text_.size() && set[static_cast<unsigned char>(text_[position_])] == is_member) ++position_;
  }

  bool skip_comment() {
    const std::string_view next = text_.substr(position_, 2);
    if (next != "//" && next != "/*") return false;
    position_ += next.size();
    skip_past(next == "//" ? "\n" : "*/");
    return true;
  }

  std::string_view text_;
  std::size_t position_ = 0;
};

bool is_identifier(std::string_view word) {
  return kWordParts[static_cast<unsigned char>(word[0])] && word[0] != '.' && (word[0] < '0' || word[0] > '9');
}

/// Moves to the end of a function, a declaration or a section, and returns the names that it introduces.
std::vector<std::string_view> skim_definition(Skimmer& skimmer) {
  std::vector<std::string_view> names;
  bool is_initializer = false;
  for (std::string_view word = skimmer.take(); !word.empty() && word != ";"; word = skimmer.take()) {
    is_initializer |= word == "=";
    if (word == "(") skimmer.skip_past(")");
    if (word == ".pragma") skimmer.skip_past(";");
    if (word == "{") skimmer.skip_block();
    if (word == "{" && !is_initializer) break;
    if (is_identifier(word) && !is_initializer) names.push_back(word);
  }
  return names;
}

}  // namespace

Outline::Outline(std::string_view text) {
  Skimmer skimmer(text);
  for (std::string_view first = skimmer.take(); !first.empty(); first = skimmer.take()) {
    const std::size_t begin = skimmer.position() - first.size();
    const bool is_line = first == ".version" || first == ".target" || first == ".address_size" || first == ".file";
    const bool is_pragma = first == ".pragma";
    if (is_line || is_pragma) {
      skimmer.skip_past(is_line ? "\n" : ";");
    } else if (first != ";") {
      for (const std::string_view name : skim_definition(skimmer)) by_name_.emplace(name, definitions_.size());
    }
    definitions_.push_back({begin, skimmer.position(), is_line || is_pragma});
    is_debug_ |=
        first == ".target" && text.substr(begin, skimmer.position() - begin).find("debug") != std::string::npos;
  }
}

std::optional<std::string> Outline::excerpt(std::string_view text, std::string_view name) const {
  if (is_debug_) return std::nullopt;
  const auto text_of = [&](const Definition& each) { return text.substr(each.begin, each.end - each.begin); };
  std::set<std::size_t> needed;
  std::vector<std::size_t> unread;
  const auto need = [&](std::string_view word) {
    for (auto [match, end] = by_name_.equal_range(word); match != end; ++match) {
      if (needed.insert(match->second).second) unread.push_back(match->second);
    }
  };
  need(name);
  while (!unread.empty()) {
    Skimmer skimmer(text_of(definitions_[unread.back()]));
    unread.pop_back();
    for (std::string_view word = skimmer.take(); !word.empty(); word = skimmer.take()) {
      if (word == ".callprototype") return std::nullopt;
      if (is_identifier(word)) need(word);
    }
  }
  std::string module(text.substr(0, definitions_.empty() ? 0 : definitions_.front().begin));  // Names its compiler.
  for (std::size_t index = 0; index < definitions_.size(); ++index) {
    if (definitions_[index].is_common || needed.contains(index)) module.append(text_of(definitions_[index])) += '\n';
  }
  return module;
}

}  // namespace warpglass::simt::ptx
