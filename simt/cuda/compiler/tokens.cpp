#include "simt/cuda/compiler/tokens.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <utility>

namespace warpglass::simt::cuda {
namespace {

bool is_digit(char letter) { return std::isdigit(static_cast<unsigned char>(letter)) != 0; }

bool is_identifier_letter(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return std::isalnum(byte) != 0 || letter == '_' || letter == '$' || byte >= 0x80;
}

std::size_t end_of(std::string_view text, std::string_view closing, std::size_t from) {
  const std::size_t at = text.find(closing, from);
  return at == std::string_view::npos ? text.size() : at + closing.size();
}

/// The length of the backslash and line break that `text` starts with, or 0.
std::size_t splice_length(std::string_view text) {
  return text.starts_with("\\\n") ? 2 : text.starts_with("\\\r\n") ? 3 : 0;
}

/// The length of the one blank, comment or splice that `text` starts with, or 0.
std::size_t blank_length(std::string_view text) {
  if (text.starts_with("/*")) return end_of(text, "*/", 2);
  if (text.starts_with("\xEF\xBB\xBF")) return 3;
  if (text.starts_with("//")) {
    std::size_t end = 2;
    while (end < text.size() && text[end] != '\n' && text[end] != '\r')
      end += std::max<std::size_t>(1, splice_length(text.substr(end)));
    return end;
  }
  return !text.empty() && std::isspace(static_cast<unsigned char>(text[0])) != 0 ? 1 : splice_length(text);
}

/// A literal that is not closed ends with its line, as the apostrophe of `#error don't` does.
std::size_t literal_length(std::string_view text) {
  std::size_t end = 1;
  while (end < text.size() && text[end] != text[0] && text[end] != '\n')
    end += text[end] == '\\' ? std::max<std::size_t>(2, splice_length(text.substr(end))) : 1;
  return std::min(text.size(), end < text.size() && text[end] == text[0] ? end + 1 : end);
}

std::size_t token_length(std::string_view text) {
  if (text.empty()) return 0;
  if (text[0] == '"' || text[0] == '\'') return literal_length(text);
  const auto continues = [&](char letter) {
    return is_identifier_letter(letter) || (is_digit(text[0]) && (letter == '.' || letter == '\''));
  };
  const auto end = static_cast<std::size_t>(std::ranges::find_if_not(text, continues) - text.begin());
  const std::string_view word = text.substr(0, end);
  const bool is_raw_prefix = word == "R" || word == "u8R" || word == "uR" || word == "UR" || word == "LR";
  if (!is_raw_prefix || !text.substr(end).starts_with('"')) return std::max<std::size_t>(end, 1);
  const std::string delimiter(text.substr(end + 1, text.find('(', end) - end - 1));
  return end_of(text, ")" + delimiter + '"', end + 1);
}

/// The text of a string literal, whose escapes are octal or stand for the next character.
std::string unquoted(std::string_view literal) {
  std::string text;
  for (std::size_t at = 1; at + 1 < literal.size(); ++at) {
    auto byte = static_cast<unsigned char>(literal[at]);
    if (byte == '\\' && is_digit(literal[++at])) {
      const std::string_view digits = literal.substr(at, 3);
      at +=
          std::max<std::ptrdiff_t>(std::from_chars(digits.begin(), digits.end(), byte, 8).ptr - digits.begin(), 1) - 1;
    } else {
      byte = literal[at];
    }
    text += static_cast<char>(byte);
  }
  return text;
}

class Tokenizer {
 public:
  Tokenizer(std::string_view source, const std::string& file) : rest_(source), place_{file, 1, 1} {}

  Tokens read_all() && {
    do {
      Token token;
      while (const std::size_t length = blank_length(rest_)) {
        const bool ends_line = rest_[0] == '\n' || rest_[0] == '\r';
        if (ends_line && directive_ != kNone) end_directive();
        token.blanks += take(length);
      }
      if (rest_.starts_with('#') && directive_ == kNone) directive_ = tokens_.size();
      token.place = place_;
      token.is_in_directive = directive_ != kNone;
      token.text = take(token_length(rest_));
      tokens_.push_back(std::move(token));
    } while (!tokens_.back().text.empty());
    return std::move(tokens_);
  }

 private:
  static constexpr std::size_t kNone = ~std::size_t{0};

  std::string_view take(std::size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    for (; length > 0; --length, rest_.remove_prefix(1)) {
      const bool ends_line = rest_[0] == '\n' || (rest_[0] == '\r' && !rest_.starts_with("\r\n"));
      place_.line += ends_line ? 1 : 0;
      place_.column = ends_line ? 1 : place_.column + 1;
    }
    return taken;
  }

  /// Obeys `#line 7 "name"`.
  void end_directive() {
    const std::size_t count = tokens_.size() - directive_;
    const Token* words = &tokens_[std::exchange(directive_, kNone)];
    if (count < 3 || words[1].text != "line") return;
    const std::string& number = words[2].text;
    if (std::from_chars(number.data(), number.data() + number.size(), place_.line).ec == std::errc()) --place_.line;
    if (count > 3) place_.file = unquoted(words[3].text);
  }

  std::string_view rest_;
  Place place_;
  Tokens tokens_;
  std::size_t directive_ = kNone;  // The index of the `#` that began the current line.
};

}  // namespace

Tokens tokenize(std::string_view source, const std::string& file) { return Tokenizer(source, file).read_all(); }

std::string join_tokens(const Tokens& tokens) {
  std::string source;
  for (const Token& token : tokens) source.append(token.blanks).append(token.text);
  return source;
}

bool Cursor::is_name() const {
  const std::string& text = (*this)->text;
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_identifier_letter);
}

Cursor Cursor::partner() const {
  const int step = opens() ? 1 : -1;
  Cursor at = *this;
  for (int depth = 0; at.is_inside(); at = at + step) {
    depth += at.opens() ? 1 : at.closes() ? -1 : 0;
    if (depth == 0) break;
  }
  return at;
}

}  // namespace warpglass::simt::cuda
