#include "simt/ptx/lexer.h"

#include <algorithm>
#include <array>

namespace warpglass::simt::ptx {
namespace {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_octal(char c) { return c >= '0' && c <= '7'; }
constexpr bool is_name_part(char c) {
  return (c >= 'a' && c <= 'z') || is_digit(c) || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}

// Removes one escape, less its backslash, from the front of `rest`. Compilers write non-ASCII paths in octal.
char take_escape(std::string_view& rest) {
  std::size_t digits = 0;
  int code = 0;
  while (digits < 3 && digits < rest.size() && is_octal(rest[digits])) code = code * 8 + (rest[digits++] - '0');
  if (digits == 3) {
    rest.remove_prefix(digits);
    return static_cast<char>(code);
  }
  const char c = rest.front();
  if (c != '\\' && c != '"') return '\\';  // A Windows path written without escapes.
  rest.remove_prefix(1);
  return c;
}

}  // namespace

Lexer::Lexer(std::string_view text, std::string_view name) : text_(text), name_(name) {
  if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF")) {
    malformed(1, "the text is UTF-16; save it as UTF-8");
  }
  if (text_.starts_with("\177ELF")) malformed(1, "this is compiled machine code, not PTX text");
  if (text_.starts_with("\xEF\xBB\xBF")) text_.remove_prefix(3);
  while (text_.ends_with('\0')) text_.remove_suffix(1);  // Embedded PTX is terminated and padded.
  take();
}

Token Lexer::peek_second() const {
  Lexer copy = *this;
  copy.take();
  return copy.token_;
}

Token Lexer::take() {
  const Token taken = token_;
  previous_line_ = taken.line;
  skip_blanks();
  const std::size_t start = position_;
  token_.kind = scan();
  token_.line = token_.kind == Token::Kind::End ? previous_line_ : line_;
  token_.text = text_.substr(start, position_ - start);
  return taken;
}

void Lexer::expect(std::string_view text) {
  if (accept(text)) return;
  // A missing semicolon shows only at the next statement.
  if (text == ";" && token_.line != previous_line_) malformed(previous_line_, "expected ';' at the end of the line");
  expected(fmt::format("'{}'", text));
}

Token Lexer::expect(Token::Kind kind, std::string_view what) {
  if (!at(kind)) expected(what);
  return take();
}

Token Lexer::expect_name(std::string_view what) {
  if (token_.text.find('.') != std::string_view::npos) expected(what);
  return expect(Token::Kind::Word, what);
}

std::string Lexer::expect_string(std::string_view what) {
  const std::string_view quoted = expect(Token::Kind::String, what).text;
  std::string contents;
  for (std::string_view rest = quoted.substr(1, quoted.size() - 2); !rest.empty();) {
    const char c = rest.front();
    rest.remove_prefix(1);
    contents += c == '\\' && !rest.empty() ? take_escape(rest) : c;
  }
  return contents;
}

void Lexer::skip_past(std::string_view text) {
  while (!at(text) && !at(Token::Kind::End)) take();
  expect(text);
}

void Lexer::expected(std::string_view what) const {
  if (at(Token::Kind::End)) malformed(token_.line, "expected {}, but the text ends", what);
  malformed(token_.line, "expected {}, found '{}'", what, token_.text.substr(0, 80));
}

void Lexer::report(ErrorKind kind, int line, std::string_view cause) const {
  fail(kind, "{}:{}: {}", name_, line, cause);
}

// Moves past one character that may end a line.
void Lexer::advance() {
  if (ahead() == '\n' || (ahead() == '\r' && ahead(1) != '\n')) ++line_;
  ++position_;
}

void Lexer::skip_blanks() {
  for (;;) {
    const char c = ahead();
    if (c == ' ' || (c >= '\t' && c <= '\r')) {
      advance();
    } else if (c == '/' && ahead(1) == '/') {
      while (position_ < text_.size() && ahead() != '\n' && ahead() != '\r') ++position_;
    } else if (c == '/' && ahead(1) == '*') {
      skip_block_comment();
    } else {
      return;
    }
  }
}

void Lexer::skip_block_comment() {
  const std::size_t end = text_.find("*/", position_ + 2);
  if (end == std::string_view::npos) malformed(line_, "this comment is never closed");
  while (position_ < end + 2) advance();
}

Token::Kind Lexer::scan() {
  if (position_ == text_.size()) return Token::Kind::End;
  const char c = ahead();
  if (is_digit(c) || (c == '.' && is_digit(ahead(1)))) {
    scan_number();
    return Token::Kind::Number;
  }
  if (is_name_part(c) || (c == '%' && is_name_part(ahead(1)))) {
    scan_name();
    while (ahead() == '.' && is_name_part(ahead(1))) scan_suffix();
    return Token::Kind::Word;
  }
  if (c == '.' && is_name_part(ahead(1))) {
    scan_suffix();
    return Token::Kind::Directive;
  }
  if (c == '"') {
    scan_string();
    return Token::Kind::String;
  }
  scan_punctuation();
  return Token::Kind::Punctuation;
}

// The first character has been checked by the caller.
void Lexer::scan_name() {
  ++position_;
  while (is_name_part(ahead())) ++position_;
}

void Lexer::scan_suffix() {
  scan_name();
  while (ahead() == ':' && ahead(1) == ':' && is_name_part(ahead(2))) {
    position_ += 2;
    scan_name();
  }
}

// Takes all that could belong to a number, so that "12abc" is one bad literal.
void Lexer::scan_number() {
  while (is_digit(ahead()) || ahead() == '.') ++position_;
  if ((ahead() == 'e' || ahead() == 'E') && (ahead(1) == '+' || ahead(1) == '-')) position_ += 2;
  while (is_name_part(ahead())) ++position_;
}

void Lexer::scan_string() {
  for (++position_; ahead() != '"'; ++position_) {
    if (ahead() == '\\') ++position_;
    if (position_ >= text_.size() || ahead() == '\n') malformed(line_, "this string is never closed");
  }
  ++position_;
}

void Lexer::scan_punctuation() {
  const char c = ahead();
  if (c == ',' || c == ';') {
    ++position_;
    return;
  }
  static constexpr auto kPairs = std::to_array<std::string_view>({"<<", ">>", "<=", ">=", "==", "!=", "&&", "||"});
  if (std::ranges::find(kPairs, text_.substr(position_, 2)) != kPairs.end()) {
    position_ += 2;
  } else if (std::string_view("[]{}()+-@:!|<>=*/%&^~?").find(c) != std::string_view::npos) {
    ++position_;
  } else if (c == '#') {
    malformed(line_, "found a preprocessor line; this is not PTX, or has to go through cpp first");
  } else if (c > ' ' && c <= '~') {
    malformed(line_, "unexpected character '{}'", c);
  } else {
    malformed(line_, "unexpected byte 0x{:02X}; PTX is ASCII text", static_cast<unsigned char>(c));
  }
}

}  // namespace warpglass::simt::ptx
