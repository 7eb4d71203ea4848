#pragma once

#include <cstdint>
#include <vector>

#include "simt/compile/program.h"

namespace warpglass::simt::exec {

/// What a slice is to keep right.
enum class Criterion : std::uint8_t {
  Counts,  ///< Every address and the flow of control, so that the kernel counts and addresses as it would whole.
  CountsWithoutStores,  ///< Likewise, for a launch that is not steered by what it stores in global memory itself.
  // These two are only for reasoning. They follow no value through memory, and cannot be run.
  Addresses,
  StoreTargets,  ///< Where in global memory it writes, but not where it finds the indices for that.
};

struct Slice {
  std::vector<bool> ops;        ///< Whether the criterion may depend on the value that each computes or stores.
  std::vector<bool> constants;  ///< Likewise, by Program::constants.
};

Slice control_slice(const Program& program, Criterion criterion);

}  // namespace warpglass::simt::exec
