// What a kernel's instructions show of its parameters' types, for when nothing declares them.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "simt/base/npy.h"
#include "simt/ptx/module.h"

namespace warpglass::simt::ptx {

struct ParameterUse {
  /// The types that the kernel computes with: of the elements that it loads and stores, or of a number itself.
  /// Values that are only copied show none.
  std::set<Type> types;
  std::uint64_t stride = 0;  ///< The fewest bytes by which an index moves the pointer; 0 if unknown.

  /// How the uses contradict an array of that type: "uses its elements as .f32". Empty if they do not.
  [[nodiscard]] std::string conflict_with(NpyType dtype) const;
};

/// One for each parameter. `is_pointer` says which hold addresses.
std::vector<ParameterUse> parameter_uses(const Function& kernel, const std::vector<bool>& is_pointer);

}  // namespace warpglass::simt::ptx
