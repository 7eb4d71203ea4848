#include "tools/course/expression.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>

#include "simt/base/error.h"
#include "simt/base/text.h"

namespace warpglass::course {
namespace {

constexpr auto kKnownFunctions = std::to_array<std::string_view>({"ceil_div", "min", "max"});
constexpr std::size_t kLongestExpression = 1000;
constexpr std::int64_t kLargestValue = std::int64_t{1} << 40;

class Evaluator {
 public:
  Evaluator(std::string_view what, std::string_view text, const Variables& variables)
      : what_(what), text_(text), rest_(text), variables_(variables) {
    if (text.size() > kLongestExpression)
      fail(ErrorKind::Input, "{}: longer than {} characters", what, kLongestExpression);
  }

  std::int64_t whole() {
    const std::int64_t value = sum();
    expect_end();
    return value;
  }

  std::optional<FunctionCall> foreign_call() {
    const std::string_view name = word();
    if (name.empty() || std::ranges::count(kKnownFunctions, name) != 0 || !take('(')) return std::nullopt;
    FunctionCall call{std::string(name), arguments()};
    expect_end();
    return call;
  }

 private:
  [[noreturn]] void refuse(std::string_view why) const {
    fail(ErrorKind::Input, "{}: in \"{}\", {}", what_, text_, why);
  }

  void expect_end() const {
    if (!trim(rest_).empty()) refuse(fmt::format("'{}' is unexpected", trim(rest_)));
  }

  bool take(char sign) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  std::string_view word() {
    rest_ = trim(rest_);
    const auto* end = std::ranges::find_if(rest_, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; });
    const std::string_view found(rest_.begin(), end);
    rest_.remove_prefix(found.size());
    return found;
  }

  std::int64_t bounded(double value) const {
    if (std::abs(value) > kLargestValue) refuse("a value is too large");
    return static_cast<std::int64_t>(value);
  }

  std::int64_t divisor(std::int64_t value) const {
    if (value == 0) refuse("something is divided by 0");
    return value;
  }

  std::int64_t sum() {
    for (std::int64_t value = product();;) {
      if (take('+')) {
        value += product();
      } else if (take('-')) {
        value -= product();
      } else {
        return value;
      }
    }
  }

  std::int64_t product() {
    for (std::int64_t value = factor();;) {
      if (take('*')) {
        value = bounded(static_cast<double>(value) * static_cast<double>(factor()));
      } else if (take('/')) {
        value /= divisor(factor());
      } else if (take('%')) {
        value %= divisor(factor());
      } else {
        return value;
      }
    }
  }

  /// After the opening bracket.
  std::vector<std::int64_t> arguments() {
    std::vector<std::int64_t> values;
    if (take(')')) return values;
    for (bool more = true; more; more = take(',')) values.push_back(sum());
    if (!take(')')) refuse("a ')' is missing");
    return values;
  }

  std::int64_t known_call(std::string_view name) {
    if (std::ranges::count(kKnownFunctions, name) == 0) {
      refuse(fmt::format("'{}' is not {}", name, join_words(kKnownFunctions)));
    }
    const std::vector<std::int64_t> values = arguments();
    if (values.size() != 2) refuse(fmt::format("{} takes two values", name));
    if (name == "ceil_div") return (values[0] + values[1] - 1) / divisor(values[1]);
    return name == "min" ? std::ranges::min(values) : std::ranges::max(values);
  }

  std::int64_t factor() {
    if (take('-')) return -factor();
    if (take('(')) {
      const std::int64_t value = sum();
      if (!take(')')) refuse("a ')' is missing");
      return value;
    }
    const std::string_view name = word();
    if (name.empty()) refuse("a number or a name is missing");
    if (std::isdigit(static_cast<unsigned char>(name.front())) != 0) {
      return static_cast<std::int64_t>(parse_count(what_, name, 0, kLargestValue));
    }
    if (take('(')) return known_call(name);
    std::vector<std::string_view> names;
    for (const auto& [known, value] : variables_) {
      if (known == name) return bounded(static_cast<double>(value));
      names.push_back(known);
    }
    refuse(fmt::format("'{}' is not given in every entry of sizes{}", name, suggestion(name, names)));
  }

  std::string_view what_;
  std::string_view text_;
  std::string_view rest_;
  const Variables& variables_;
};

}  // namespace

std::int64_t evaluate(std::string_view what, std::string_view text, const Variables& variables) {
  return Evaluator(what, text, variables).whole();
}

std::optional<FunctionCall> evaluate_call(std::string_view what, std::string_view text, const Variables& variables) {
  return Evaluator(what, text, variables).foreign_call();
}

}  // namespace warpglass::course
