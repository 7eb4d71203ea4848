#include "simt/ptx/constant.h"

#include <algorithm>
#include <array>
#include <bit>
#include <compare>

#include "simt/ptx/limits.h"

namespace warpglass::simt::ptx {
namespace {

constexpr int kEquality = 6;
constexpr int kOrdering = 7;

// As in C; 0 for a token that is no binary operator.
int precedence(const Token& token) {
  // clang-format off
  static constexpr auto kOperators = std::to_array<std::pair<std::string_view, int>>({
      {"||", 1}, {"&&", 2}, {"|", 3}, {"^", 4}, {"&", 5}, {"==", kEquality}, {"!=", kEquality},
      {"<", kOrdering}, {">", kOrdering}, {"<=", kOrdering}, {">=", kOrdering},
      {"<<", 8}, {">>", 8}, {"+", 9}, {"-", 9}, {"*", 10}, {"/", 10}, {"%", 10}});
  // clang-format on
  if (token.kind != Token::Kind::Punctuation || token.text == "," || token.text == ";") return 0;
  const auto* row = std::ranges::find_if(kOperators, [&](const auto& r) { return r.first == token.text; });
  return row == kOperators.end() ? 0 : row->second;
}

Constant truth(bool value) { return {Constant::Kind::Signed, value ? 1U : 0U}; }
Constant real(double value) { return {Constant::Kind::Float64, std::bit_cast<std::uint64_t>(value)}; }
std::int64_t signed_bits(Constant value) { return static_cast<std::int64_t>(value.bits); }

Constant::Kind common_kind(Constant a, Constant b) {
  if (!a.is_integer() || !b.is_integer()) return Constant::Kind::Float64;
  return a.kind == b.kind ? a.kind : Constant::Kind::Unsigned;
}

Constant negated(Constant value) {
  if (value.is_integer()) return {value.kind, 0 - value.bits};
  return {value.kind, value.bits ^ (std::uint64_t{1} << (value.kind == Constant::Kind::Float32 ? 31 : 63))};
}

Constant compared(std::string_view op, Constant a, Constant b) {
  std::partial_ordering order = a.bits <=> b.bits;
  if (common_kind(a, b) == Constant::Kind::Signed) order = signed_bits(a) <=> signed_bits(b);
  if (common_kind(a, b) == Constant::Kind::Float64) order = a.as_double() <=> b.as_double();
  if (op == "!=") return truth(!std::is_eq(order));
  if (std::is_eq(order)) return truth(op.ends_with('='));
  return truth((op[0] == '<' && std::is_lt(order)) || (op[0] == '>' && std::is_gt(order)));
}

Constant shifted(std::string_view op, Constant a, Constant b) {
  const std::uint64_t count = b.bits % 64;
  if (op == "<<") return {a.kind, a.bits << count};
  if (a.kind == Constant::Kind::Unsigned) return {a.kind, a.bits >> count};
  return {a.kind, static_cast<std::uint64_t>(signed_bits(a) >> count)};
}

Constant quotient(Constant a, Constant b) {
  const Constant::Kind kind = common_kind(a, b);
  if (kind == Constant::Kind::Unsigned) return {kind, a.bits / b.bits};
  if (signed_bits(b) == -1) return negated(a);  // The host traps on the smallest integer over -1.
  return {kind, static_cast<std::uint64_t>(signed_bits(a) / signed_bits(b))};
}

class Evaluator {
 public:
  explicit Evaluator(Lexer& lexer) : lexer_(lexer) {}

  Constant conditional(std::size_t depth) {
    const Constant condition = binary(1, depth);
    if (!lexer_.at("?")) return condition;
    const bool holds = integer(lexer_.take(), condition) != 0;
    const Constant a = conditional(depth + 1);
    lexer_.expect(":");
    const Constant b = conditional(depth + 1);
    return holds ? a : b;
  }

 private:
  Constant binary(int lowest, std::size_t depth) {
    Constant left = unary(depth);
    while (precedence(lexer_.peek()) >= lowest) {
      const Token op = lexer_.take();
      left = apply(op, left, binary(precedence(op) + 1, depth));
    }
    return left;
  }

  Constant unary(std::size_t depth) {
    const Token op = lexer_.peek();
    if (depth > kMaxNesting) lexer_.malformed(op.line, "an expression is nested more than {} deep", kMaxNesting);
    if (lexer_.accept("+")) return unary(depth + 1);
    if (lexer_.accept("-")) return negated(unary(depth + 1));
    if (lexer_.accept("!")) return truth(integer(op, unary(depth + 1)) == 0);
    if (lexer_.accept("~")) return {Constant::Kind::Unsigned, ~integer(op, unary(depth + 1))};
    if (!lexer_.accept("(")) return parse_literal(lexer_);
    if (lexer_.at(".s64") || lexer_.at(".u64")) {
      const Token cast = lexer_.take();
      lexer_.expect(")");
      return {cast.text == ".s64" ? Constant::Kind::Signed : Constant::Kind::Unsigned, integer(cast, unary(depth + 1))};
    }
    const Constant value = conditional(depth + 1);
    lexer_.expect(")");
    return value;
  }

  [[nodiscard]] Constant apply(const Token& op, Constant a, Constant b) const {
    if (precedence(op) == kEquality || precedence(op) == kOrdering) return compared(op.text, a, b);
    if (common_kind(a, b) == Constant::Kind::Float64) {
      if (op.text == "+") return real(a.as_double() + b.as_double());
      if (op.text == "-") return real(a.as_double() - b.as_double());
      if (op.text == "*") return real(a.as_double() * b.as_double());
      if (op.text == "/") return real(a.as_double() / b.as_double());
    }
    return apply_to_integers(op, a, b);
  }

  [[nodiscard]] Constant apply_to_integers(const Token& op, Constant a, Constant b) const {
    const std::uint64_t x = integer(op, a);
    const std::uint64_t y = integer(op, b);
    if (op.text == "<<" || op.text == ">>") return shifted(op.text, a, b);
    if (op.text == "&&") return truth(x != 0 && y != 0);
    if (op.text == "||") return truth(x != 0 || y != 0);
    const Constant::Kind kind = common_kind(a, b);
    if (op.text == "+") return {kind, x + y};
    if (op.text == "-") return {kind, x - y};
    if (op.text == "*") return {kind, x * y};
    if (op.text == "&") return {kind, x & y};
    if (op.text == "|") return {kind, x | y};
    if (op.text == "^") return {kind, x ^ y};
    if (y == 0) lexer_.malformed(op.line, "a constant expression divides by zero");
    return op.text == "/" ? quotient(a, b) : Constant{Constant::Kind::Unsigned, x % y};
  }

  [[nodiscard]] std::uint64_t integer(const Token& op, Constant operand) const {
    if (!operand.is_integer()) lexer_.malformed(op.line, "'{}' needs an integer", op.text);
    return operand.bits;
  }

  Lexer& lexer_;
};

}  // namespace

Constant parse_expression(Lexer& lexer) { return Evaluator(lexer).conditional(0); }

std::int64_t parse_integer(Lexer& lexer, std::string_view what) {
  const Token first = lexer.peek();
  if (is_symbol(first)) lexer.malformed(first.line, "{} must be a constant, not '{}'", what, first.text);
  const Constant value = parse_expression(lexer);
  if (!value.is_integer()) lexer.malformed(first.line, "{} must be an integer", what);
  return signed_bits(value);
}

std::int64_t parse_offset(Lexer& lexer) {
  return lexer.accept("+") || lexer.at("-") ? parse_integer(lexer, "an offset") : 0;
}

}  // namespace warpglass::simt::ptx
