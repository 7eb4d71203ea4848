// The whole-number arithmetic of a lesson file: "ceil_div(rows * columns, 256)".
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace warpglass::course {

/// In the order in which they were written.
using Variables = std::vector<std::pair<std::string, std::int64_t>>;

/// A call of a device function that the submission defines: "grid_for(n)".
struct FunctionCall {
  std::string function;
  std::vector<std::int64_t> arguments;
};

// Bad text throws ErrorKind::Input, with a message that starts with `what`.

/// Knows + - * / %, brackets, ceil_div, min and max.
std::int64_t evaluate(std::string_view what, std::string_view text, const Variables& variables);
/// Nothing unless the text starts with a call of a function that `evaluate` does not know.
std::optional<FunctionCall> evaluate_call(std::string_view what, std::string_view text, const Variables& variables);

}  // namespace warpglass::course
