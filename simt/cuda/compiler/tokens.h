// C++ source as tokens that can be edited and joined again. Nothing is preprocessed.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpglass::simt::cuda {

/// As a compiler's messages give it: `#line` is obeyed, and a column counts bytes from 1.
struct Place {
  std::string file;
  int line = 0;
  int column = 0;

  bool operator==(const Place&) const = default;
};

/// A name, a number, a quoted literal, or one character of punctuation.
struct Token {
  std::string blanks;  ///< The white space and comments before it.
  std::string text;    ///< Empty for the token that ends the file.
  Place place;
  bool is_in_directive = false;
};

using Tokens = std::vector<Token>;

Tokens tokenize(std::string_view source, const std::string& file);
std::string join_tokens(const Tokens& tokens);

/// A position among tokens. Beyond either end it reads as the empty token.
class Cursor {
 public:
  Cursor(Tokens& tokens, std::ptrdiff_t index) : tokens_(&tokens), index_(index) {}

  Token* operator->() const { return is_inside() ? &(*tokens_)[index_] : &tokens_->back(); }
  Cursor operator+(std::ptrdiff_t count) const { return {*tokens_, index_ + count}; }
  Cursor operator-(std::ptrdiff_t count) const { return {*tokens_, index_ - count}; }
  Cursor& operator++() { return *this = *this + 1; }
  Cursor& operator--() { return *this = *this - 1; }
  bool operator==(const Cursor&) const = default;
  bool operator==(std::string_view text) const { return (*this)->text == text; }

  [[nodiscard]] bool is_inside() const { return index_ >= 0 && index_ + 1 < std::ssize(*tokens_); }
  [[nodiscard]] bool is_name() const;
  [[nodiscard]] bool opens() const { return *this == "(" || *this == "[" || *this == "{"; }
  [[nodiscard]] bool closes() const { return *this == ")" || *this == "]" || *this == "}"; }
  /// From a bracket, the one that matches it. From any other token, itself.
  [[nodiscard]] Cursor partner() const;

 private:
  Tokens* tokens_;
  std::ptrdiff_t index_;
};

}  // namespace warpglass::simt::cuda
