#pragma once

#include "warpglass/tensor_data.h"

namespace warpglass {

/// Throws, naming `owner` and the entry, unless `given` has exactly the names, shapes and types of `expected`.
void check_state_fits(std::string_view owner, const State& given, const State& expected);

}  // namespace warpglass
