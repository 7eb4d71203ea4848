#include "workloads/data/tokens.h"

#include <algorithm>
#include <cctype>
#include <tuple>

#include "simt/base/text.h"

namespace warpglass::workloads {
namespace {

bool separates_words(std::string_view character) {
  constexpr std::string_view kGeneralPunctuation = "\xE2\x80";  // Curly quotes, dashes and the like.
  const auto first = static_cast<unsigned char>(character.front());
  return first < 0x80 ? std::isalnum(first) == 0 : character.starts_with(kGeneralPunctuation) || character == "\u00A0";
}

bool is_whole_word(std::string_view character) {
  return character.size() > 2 && static_cast<unsigned char>(character.front()) >= 0xE2;
}

}  // namespace

std::string_view take_character(std::string_view& text) {
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(text[at]); };
  std::size_t length = 1;
  while (byte(0) >= 0xC0 && length < std::min<std::size_t>(text.size(), 4) && byte(length) >> 6 == 2) ++length;
  const std::string_view character = text.substr(0, length);
  text.remove_prefix(length);
  return character;
}

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  for (bool in_word = false; !text.empty();) {
    const std::string_view character = take_character(text);
    if (separates_words(character)) {
      in_word = false;
      continue;
    }
    if (!in_word || is_whole_word(character)) words.emplace_back();
    words.back() += to_lower(character);
    in_word = !is_whole_word(character);
  }
  return words;
}

Vocabulary::Vocabulary(std::vector<std::string> reserved, const TokenCounts& counts, std::size_t most)
    : tokens_(std::move(reserved)), unknown_(static_cast<Index>(tokens_.size() - 1)) {
  std::vector<std::pair<std::string, std::size_t>> ranked(counts.begin(), counts.end());
  std::ranges::sort(
      ranked, [](const auto& a, const auto& b) { return std::tie(b.second, a.first) < std::tie(a.second, b.first); });
  ranked.resize(std::min(ranked.size(), most - tokens_.size()));
  for (auto& [token, count] : ranked) {
    indices_.emplace(token, static_cast<Index>(tokens_.size()));
    tokens_.push_back(std::move(token));
  }
}

Vocabulary::Vocabulary(std::vector<std::string> tokens, Index unknown) : tokens_(std::move(tokens)), unknown_(unknown) {
  for (std::size_t i = unknown + 1; i < tokens_.size(); ++i) indices_.emplace(tokens_[i], static_cast<Index>(i));
}

Index Vocabulary::index(const std::string& token) const {
  const auto found = indices_.find(token);
  return found == indices_.end() ? unknown_ : found->second;
}

}  // namespace warpglass::workloads
