// The ops of kernels/ops.h as values that can be chosen at run time.
#pragma once

#include <array>
#include <string_view>

#include "kernels/ops.h"

namespace warpglass {

struct OpNames {
  std::string_view name;  ///< "relu_back"
  std::string_view type;  ///< "op::ReluBack", as kernel names have it.
};

#define WARPGLASS_ENUMERATOR(Type, name) Type,
#define WARPGLASS_NAMES(Type, name) OpNames{name, "op::" #Type},
#define WARPGLASS_CASE(Type, name) \
  case decltype(which)::Type: return action(op::Type{});

/// Declares the enumeration Enum, the table kEnums, names_of(Enum), and with_op(Enum, action), which calls `action`
/// with a value of the op's own type.
#define WARPGLASS_OP_FAMILY(Enum, OPS)                                                   \
  enum class Enum { OPS(WARPGLASS_ENUMERATOR) };                                         \
  inline constexpr std::array k##Enum##s{OPS(WARPGLASS_NAMES)};                          \
  constexpr OpNames names_of(Enum which) { return k##Enum##s[static_cast<int>(which)]; } \
  template <class Action>                                                                \
  void with_op(Enum which, Action action) {                                              \
    switch (which) { OPS(WARPGLASS_CASE) }                                               \
  }

WARPGLASS_OP_FAMILY(MapOp, WARPGLASS_MAP_OPS)
WARPGLASS_OP_FAMILY(ZipOp, WARPGLASS_ZIP_OPS)
WARPGLASS_OP_FAMILY(ReduceOp, WARPGLASS_REDUCE_OPS)

}  // namespace warpglass
