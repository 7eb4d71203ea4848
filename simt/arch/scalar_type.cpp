#include "simt/arch/scalar_type.h"

#include <algorithm>
#include <array>

namespace warpglass::simt {
namespace {

struct TypeRow {
  std::string_view name;
  unsigned bytes;
};

// In the order of the enumerations.
constexpr auto kTypes =
    std::to_array<TypeRow>({{"", 0},    {"pred", 0},  {"b8", 1},   {"b16", 2},    {"b32", 4},  {"b64", 8}, {"u8", 1},
                            {"u16", 2}, {"u32", 4},   {"u64", 8},  {"s8", 1},     {"s16", 2},  {"s32", 4}, {"s64", 8},
                            {"f16", 2}, {"f16x2", 4}, {"bf16", 2}, {"bf16x2", 4}, {"tf32", 4}, {"f32", 4}, {"f64", 8}});
constexpr auto kSpaces = std::to_array<std::string_view>({"generic", "global", "shared", "local", "const", "param"});

}  // namespace

std::optional<Type> parse_type(std::string_view name) {
  const auto* row = std::find_if(kTypes.begin() + 1, kTypes.end(), [&](const TypeRow& r) { return r.name == name; });
  if (row == kTypes.end()) return std::nullopt;
  return static_cast<Type>(row - kTypes.begin());
}

std::optional<Space> parse_space(std::string_view name) {
  if (name == "shared::cta") return Space::Shared;
  const auto* row = std::find(kSpaces.begin() + 1, kSpaces.end(), name);
  if (row == kSpaces.end()) return std::nullopt;
  return static_cast<Space>(row - kSpaces.begin());
}

std::string_view to_string(Type type) { return kTypes[static_cast<std::size_t>(type)].name; }
std::string_view to_string(Space space) { return kSpaces[static_cast<std::size_t>(space)]; }
unsigned size_of(Type type) { return kTypes[static_cast<std::size_t>(type)].bytes; }

}  // namespace warpglass::simt
