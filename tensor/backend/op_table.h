// The ops of kernels/ops.h as values that can be chosen at run time.
#pragma once

#include <array>
#include <string_view>

#include "kernels/ops.h"
#include "warpglass/dtype.h"

namespace warpglass {

/// The types that an op is compiled for.
enum class Domain { Floats, Numbers, Bits, All };

constexpr bool includes(Domain domain, DType dtype) {
  if (domain == Domain::Floats) return is_floating(dtype);
  if (domain == Domain::Bits) return !is_floating(dtype);
  return domain == Domain::All || kind_of(dtype) != DTypeKind::Boolean;
}

template <class Op>
concept Compares = requires { requires std::is_same_v<op::Result<Op, int>, bool>; };

struct OpInfo {
  std::string_view name;  ///< "relu_back"
  std::string_view type;  ///< "op::ReluBack", as kernel names have it.
  Domain domain;
  bool compares;  ///< Gives a bool, whatever its operands are.
};

#define WARPGLASS_ENUMERATOR(Type, name, domain) Type,
#define WARPGLASS_INFO(Type, name, domain) OpInfo{name, "op::" #Type, Domain::domain, Compares<op::Type>},
#define WARPGLASS_CASE(Type, name, domain)                                   \
  case decltype(which)::Type:                                                \
    if constexpr (includes(Domain::domain, kDTypeOf<T>)) action(op::Type{}); \
    return;

/// Declares the enumeration Enum, the table kEnums, info_of(Enum), and with_op<T>(Enum, action), which calls `action`
/// with a value of the op's own type. T is in the op's domain.
#define WARPGLASS_OP_FAMILY(Enum, OPS)                                                 \
  enum class Enum { OPS(WARPGLASS_ENUMERATOR) };                                       \
  inline constexpr std::array k##Enum##s{OPS(WARPGLASS_INFO)};                         \
  constexpr OpInfo info_of(Enum which) { return k##Enum##s[static_cast<int>(which)]; } \
  template <class T, class Action>                                                     \
  void with_op(Enum which, [[maybe_unused]] Action action) {                           \
    switch (which) { OPS(WARPGLASS_CASE) }                                             \
  }

WARPGLASS_OP_FAMILY(MapOp, WARPGLASS_MAP_OPS)
WARPGLASS_OP_FAMILY(ZipOp, WARPGLASS_ZIP_OPS)
WARPGLASS_OP_FAMILY(ReduceOp, WARPGLASS_REDUCE_OPS)

}  // namespace warpglass
