// Text as characters or words, and those as indices.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "workloads/data/dataset.h"

namespace warpglass::workloads {

/// Removes the first UTF-8 character from `text`, which is not empty, and returns it.
std::string_view take_character(std::string_view& text);

/// In lower case, without punctuation. A Chinese or Japanese character, or an emoji, is a word of its own.
std::vector<std::string> split_words(std::string_view text);

using TokenCounts = std::unordered_map<std::string, std::size_t>;

class Vocabulary {
 public:
  /// `reserved` come first, and the last of them stands for every token that is left out. Then come the most frequent
  /// of `counts`, up to `most` in all.
  Vocabulary(std::vector<std::string> reserved, const TokenCounts& counts, std::size_t most);
  /// One that was made before, in which `unknown` stands for every token that is left out.
  Vocabulary(std::vector<std::string> tokens, Index unknown);

  [[nodiscard]] Index index(const std::string& token) const;
  [[nodiscard]] const std::vector<std::string>& tokens() const { return tokens_; }

 private:
  std::vector<std::string> tokens_;
  std::unordered_map<std::string, Index> indices_;
  Index unknown_;
};

}  // namespace warpglass::workloads
