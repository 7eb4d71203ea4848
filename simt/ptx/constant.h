// Literals and constant expressions, evaluated by the rules of the PTX specification.
#pragma once

#include <cstdint>
#include <string_view>

#include "simt/ptx/lexer.h"

namespace warpglass::simt::ptx {

struct Constant {
  enum class Kind : std::uint8_t { Signed, Unsigned, Float32, Float64 };

  Kind kind{};
  std::uint64_t bits = 0;

  [[nodiscard]] bool is_integer() const { return kind == Kind::Signed || kind == Kind::Unsigned; }
  [[nodiscard]] double as_double() const;
};

/// Whether the token is a name that needs declaring; WARP_SZ is a constant.
inline bool is_symbol(const Token& token) { return token.kind == Token::Kind::Word && token.text != "WARP_SZ"; }

Constant parse_literal(Lexer& lexer);
Constant parse_expression(Lexer& lexer);

/// An integer expression. `what` names it in errors: "an array size".
std::int64_t parse_integer(Lexer& lexer, std::string_view what);

/// What may follow a name: "+8", "+-8", "-8", or nothing for 0.
std::int64_t parse_offset(Lexer& lexer);

/// An integer literal within these bounds.
std::uint32_t parse_count(Lexer& lexer, std::string_view what, std::uint32_t min = 0, std::uint32_t max = INT32_MAX);

}  // namespace warpglass::simt::ptx
