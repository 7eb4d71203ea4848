// PTX's fundamental types and state spaces.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace warpglass::simt {

// clang-format off
enum class Type : std::uint8_t {
  None, Pred,
  B8, B16, B32, B64, U8, U16, U32, U64, S8, S16, S32, S64,
  F16, F16x2, Bf16, Bf16x2, Tf32, F32, F64,
};
// clang-format on

enum class Space : std::uint8_t { Generic, Global, Shared, Local, Const, Param };

/// From its name without the dot, such as "u32".
std::optional<Type> parse_type(std::string_view name);
std::optional<Space> parse_space(std::string_view name);
std::string_view to_string(Type type);
std::string_view to_string(Space space);

/// In bytes; 0 for a predicate.
unsigned size_of(Type type);

inline bool is_signed(Type type) { return type >= Type::S8 && type <= Type::S64; }
inline bool is_float(Type type) { return type >= Type::F16; }

}  // namespace warpglass::simt
