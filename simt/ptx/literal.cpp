#include <bit>
#include <charconv>

#include "simt/ptx/constant.h"

namespace warpglass::simt::ptx {
namespace {

template <class Number, class... Base>
Number convert_digits(const Lexer& lexer, const Token& token, std::string_view digits, Base... base) {
  Number value{};
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base...);
  if (error == std::errc::result_out_of_range) lexer.malformed(token.line, "{} does not fit in 64 bits", token.text);
  if (error != std::errc{} || end != digits.data() + digits.size()) {
    lexer.malformed(token.line, "'{}' is not a number", token.text);
  }
  return value;
}

Constant exact_float(const Lexer& lexer, const Token& token, Constant::Kind kind, std::size_t digits) {
  if (token.text.size() != 2 + digits) {
    lexer.malformed(token.line, "'{}' needs exactly {} hexadecimal digits", token.text, digits);
  }
  return {kind, convert_digits<std::uint64_t>(lexer, token, token.text.substr(2), 16)};
}

Constant integer_literal(const Lexer& lexer, const Token& token, std::size_t prefix, int base) {
  std::string_view digits = token.text.substr(prefix);
  const bool marked_unsigned = digits.ends_with('U');
  if (marked_unsigned) digits.remove_suffix(1);
  const auto value = convert_digits<std::uint64_t>(lexer, token, digits, base);
  return {marked_unsigned || value > INT64_MAX ? Constant::Kind::Unsigned : Constant::Kind::Signed, value};
}

}  // namespace

double Constant::as_double() const {
  if (kind == Kind::Signed) return static_cast<double>(static_cast<std::int64_t>(bits));
  if (kind == Kind::Unsigned) return static_cast<double>(bits);
  if (kind == Kind::Float32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return std::bit_cast<double>(bits);
}

Constant parse_literal(Lexer& lexer) {
  if (lexer.accept("WARP_SZ")) return {Constant::Kind::Signed, 32};
  const Token token = lexer.expect(Token::Kind::Number, "a value");
  const bool leading_zero = token.text.size() > 1 && token.text[0] == '0';
  const char radix = leading_zero ? token.text[1] : '\0';
  if (radix == 'f' || radix == 'F') return exact_float(lexer, token, Constant::Kind::Float32, 8);
  if (radix == 'd' || radix == 'D') return exact_float(lexer, token, Constant::Kind::Float64, 16);
  if (radix == 'x' || radix == 'X') return integer_literal(lexer, token, 2, 16);
  if (radix == 'b' || radix == 'B') return integer_literal(lexer, token, 2, 2);
  if (token.text.find_first_of(".eE") != std::string_view::npos) {
    return {Constant::Kind::Float64, std::bit_cast<std::uint64_t>(convert_digits<double>(lexer, token, token.text))};
  }
  return integer_literal(lexer, token, 0, leading_zero ? 8 : 10);
}

std::uint32_t parse_count(Lexer& lexer, std::string_view what, std::uint32_t min, std::uint32_t max) {
  const Token token = lexer.peek();
  if (token.kind != Token::Kind::Number && token.text != "WARP_SZ") lexer.expected(what);
  const Constant count = parse_literal(lexer);
  if (!count.is_integer() || count.bits < min || count.bits > max) {
    lexer.malformed(token.line, "{} must be an integer from {} to {}, not {}", what, min, max, token.text);
  }
  return static_cast<std::uint32_t>(count.bits);
}

}  // namespace warpglass::simt::ptx
