#include "tools/debug/expression.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cerrno>
#include <climits>

#include "simt/base/error.h"
#include "simt/base/text.h"

namespace warpglass::debug {
namespace {

using Node = Expression::Kind;

constexpr std::size_t kLongestExpression = 1000;

struct Infix {
  std::string_view spelling;
  int precedence;
};

// Longer spellings come before their beginnings.
constexpr auto kInfixes = std::to_array<Infix>({{"||", 1},
                                                {"&&", 2},
                                                {"==", 6},
                                                {"!=", 6},
                                                {"<<", 8},
                                                {">>", 8},
                                                {"<=", 7},
                                                {">=", 7},
                                                {"|", 3},
                                                {"^", 4},
                                                {"&", 5},
                                                {"<", 7},
                                                {">", 7},
                                                {"@", 9},
                                                {"+", 10},
                                                {"-", 10},
                                                {"*", 11},
                                                {"/", 11},
                                                {"%", 11}});

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_name_letter(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '$' ||
         (letter & 0x80) != 0;
}

class ExpressionParser {
 public:
  explicit ExpressionParser(std::string_view text) : rest_(trim(text)) {}

  Expression whole() {
    Expression expression = choice();
    if (rest_.starts_with('=')) fail(ErrorKind::Input, "'==' compares, and 'set var NAME = VALUE' assigns");
    if (rest_.starts_with('(')) fail(ErrorKind::Input, "the debugger cannot call functions");
    if (!rest_.empty()) refuse();
    return expression;
  }

 private:
  [[noreturn]] void refuse() const {
    if (rest_.empty()) fail(ErrorKind::Input, "the expression ends too early");
    fail(ErrorKind::Input, "syntax error in the expression, near '{}'", rest_);
  }

  std::string take(std::size_t length) {
    std::string taken(rest_.substr(0, length));
    rest_ = trim(rest_.substr(length));
    return taken;
  }

  bool accept(std::string_view text) { return rest_.starts_with(text) && !take(text.size()).empty(); }

  void expect(std::string_view text) {
    if (!accept(text)) refuse();
  }

  Expression choice() {
    Expression condition = binary(1);
    if (!accept("?")) return condition;
    Expression chosen = choice();
    expect(":");
    return {Node::Choice, "", {std::move(condition), std::move(chosen), choice()}};
  }

  Expression binary(int least_precedence) {
    for (Expression left = unary();;) {
      const auto* infix =
          std::ranges::find_if(kInfixes, [&](const Infix& known) { return rest_.starts_with(known.spelling); });
      if (infix == kInfixes.end() || infix->precedence < least_precedence) return left;
      Expression joined{Node::Binary, take(infix->spelling.size())};
      joined.operands.push_back(std::move(left));
      joined.operands.push_back(binary(infix->precedence + 1));
      left = std::move(joined);
    }
  }

  Expression unary() {
    if (rest_.find_first_of("-+!~*&") == 0) return {Node::Unary, take(1), {unary()}};
    if (const std::size_t length = cast_length(); length != 0) {
      return {Node::Cast, take(length).substr(1, length - 2), {unary()}};
    }
    Expression operand = primary();
    if (operand.kind == Node::Name && operand.text == "sizeof") return {Node::Unary, "sizeof", {unary()}};
    return postfix(std::move(operand));
  }

  /// Brackets hold a type if it is one of the language's own, or ends in a star.
  [[nodiscard]] std::size_t cast_length() const {
    const std::size_t end = rest_.find(')');
    if (!rest_.starts_with('(') || end == std::string_view::npos) return 0;
    const std::string_view inside = trim(rest_.substr(1, end - 1));
    const std::string_view stem = inside.substr(0, inside.find_last_not_of("* ") + 1);
    const bool is_words =
        std::ranges::all_of(stem, [](char letter) { return is_name_letter(letter) || letter == ' '; });
    // A variable may be called `half`.
    const bool has_operand = trim(rest_.substr(end + 1)).find_first_of(")]=<>|/?:@") != 0 && end + 1 < rest_.size();
    return is_words && has_operand && (inside.ends_with('*') || find_builtin_type(inside) != nullptr) ? end + 1 : 0;
  }

  Expression postfix(Expression operand) {
    for (;;) {
      if (accept("[")) {
        operand = {Node::Binary, "[]", {std::move(operand), choice()}};
        expect("]");
      } else if (accept(".") || accept("->")) {
        operand = {Node::Member, name(), {std::move(operand)}};
      } else {
        return operand;
      }
    }
  }

  Expression primary() {
    if (accept("(")) {
      Expression inner = choice();
      expect(")");
      return inner;
    }
    if (rest_.size() >= 3 && rest_[0] == '\'' && rest_[2] == '\'') {
      return {.kind = Node::Literal, .literal = value_of_bits(builtin_type("char"), take(3)[1])};
    }
    const bool is_number =
        !rest_.empty() && (is_digit(rest_[0]) || (rest_.size() > 1 && rest_[0] == '.' && is_digit(rest_[1])));
    return is_number ? Expression{.kind = Node::Literal, .literal = number()} : Expression{Node::Name, name()};
  }

  std::string name() {
    std::size_t length = rest_.starts_with('%') ? 1 : 0;
    while (length < rest_.size() && (is_name_letter(rest_[length]) || rest_.substr(length).starts_with("::"))) {
      length += rest_[length] == ':' ? 2 : 1;
    }
    if (length == 0) refuse();
    return take(length);
  }

  Value number() {
    const std::string text(rest_);
    char* real_end = nullptr;
    char* whole_end = nullptr;
    const double real = std::strtod(text.c_str(), &real_end);
    errno = 0;
    const std::uint64_t whole = std::strtoull(text.c_str(), &whole_end, 0);
    if (real_end > whole_end) {
      take(real_end - text.c_str());
      if (accept("f") || accept("F"))
        return value_of_bits(builtin_type("float"), std::bit_cast<std::uint32_t>(static_cast<float>(real)));
      return value_of_bits(builtin_type("double"), std::bit_cast<std::uint64_t>(real));
    }
    if (errno != 0) fail(ErrorKind::Input, "{} does not fit in 64 bits", text.substr(0, whole_end - text.c_str()));
    const std::size_t digits = whole_end - text.c_str();
    const std::string suffix =
        to_lower(take(std::min(text.find_first_not_of("uUlL", digits), text.size())).substr(digits));
    const bool says_unsigned = suffix.find('u') != std::string::npos;
    const bool may_be_unsigned = says_unsigned || text.starts_with('0');
    const bool wide = suffix.find('l') != std::string::npos || whole > (may_be_unsigned ? UINT32_MAX : INT32_MAX);
    const bool is_signed = !says_unsigned && whole <= (wide ? INT64_MAX : INT32_MAX);
    return value_of_bits(integer_type(is_signed, wide ? 8 : 4), whole);
  }

  std::string_view rest_;
};

}  // namespace

Expression parse_expression(std::string_view text) {
  if (trim(text).empty()) fail(ErrorKind::Input, "an expression is needed");
  if (text.size() > kLongestExpression)
    fail(ErrorKind::Input, "an expression has at most {} characters", kLongestExpression);
  return ExpressionParser(text).whole();
}

}  // namespace warpglass::debug
