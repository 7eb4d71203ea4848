// Address arithmetic as sums of products, modulo 2^32.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>

#include "simt/compile/ir/ir.h"

namespace warpglass::simt::lower {

/// Products of values that are not known, each with its coefficient. The empty product is 1.
using Polynomial = std::map<Values, std::uint32_t>;

/// The number if it is an immediate, and otherwise the unknown itself.
Polynomial polynomial_of(Value value);

Polynomial plus(Polynomial a, const Polynomial& b, std::uint32_t times = 1);

/// The first result of a sum, product or shift, from the low words of its sources. None if it would be unwieldy.
std::optional<Polynomial> low_word_of(const Instruction& instruction, const std::function<Polynomial(Value)>& source);

}  // namespace warpglass::simt::lower
