// PTX text as a stream of tokens, and errors that point into it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "simt/base/error.h"

namespace warpglass::simt::ptx {

struct Token {
  enum class Kind : std::uint8_t {
    End,
    Word,       ///< A name with any suffixes: "%r1", "%tid.x", "ld.shared::cta.u32".
    Directive,  ///< ".reg"; ".ptr.global" is two.
    Number,
    String,  ///< With its quotes.
    Punctuation,
  };

  Kind kind{};
  int line = 1;
  std::string_view text;
};

class Lexer {
 public:
  /// Both must outlive the lexer and its tokens.
  Lexer(std::string_view text, std::string_view name);

  [[nodiscard]] const Token& peek() const { return token_; }
  [[nodiscard]] Token peek_second() const;
  [[nodiscard]] bool at(Token::Kind kind) const { return token_.kind == kind; }
  [[nodiscard]] bool at(std::string_view text) const { return token_.text == text; }

  Token take();
  bool accept(std::string_view text) {
    if (!at(text)) return false;
    take();
    return true;
  }
  void expect(std::string_view text);
  /// `what` completes "expected ...".
  Token expect(Token::Kind kind, std::string_view what);
  /// A word without suffixes.
  Token expect_name(std::string_view what);
  /// A string's contents, with escapes undone.
  std::string expect_string(std::string_view what);
  /// Skips tokens up to and including `text`.
  void skip_past(std::string_view text);

  [[noreturn]] void expected(std::string_view what) const;

  template <class... Args>
  [[noreturn]] void malformed(int line, fmt::format_string<Args...> format, Args&&... args) const {
    report(ErrorKind::Compile, line, fmt::format(format, std::forward<Args>(args)...));
  }
  template <class... Args>
  [[noreturn]] void unsupported(int line, fmt::format_string<Args...> format, Args&&... args) const {
    report(ErrorKind::Unsupported, line, fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  [[noreturn]] void report(ErrorKind kind, int line, std::string_view cause) const;

  [[nodiscard]] char ahead(std::size_t count = 0) const {
    return position_ + count < text_.size() ? text_[position_ + count] : '\0';
  }
  void advance();
  void skip_blanks();
  void skip_block_comment();
  Token::Kind scan();
  void scan_name();
  void scan_suffix();
  void scan_number();
  void scan_string();
  void scan_punctuation();

  std::string_view text_;
  std::string_view name_;
  std::size_t position_ = 0;
  int line_ = 1;
  int previous_line_ = 1;
  Token token_;
};

}  // namespace warpglass::simt::ptx
