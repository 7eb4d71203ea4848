// The types of a kernel's variables. They refer to each other freely, so all live as long as the process.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "simt/arch/scalar_type.h"

namespace warpglass::debug {

struct DataType {
  enum class Kind : std::uint8_t { Void, Signed, Unsigned, Bool, Float, Pointer, Reference, Array, Record };

  struct Member {
    std::string name;  ///< Empty for a base class or an anonymous union.
    const DataType* type = nullptr;
    std::uint64_t offset = 0;
    unsigned first_bit = 0;
    unsigned bits = 0;  ///< Of a bit-field; otherwise 0.
  };

  Kind kind{};
  std::string name;
  std::uint64_t bytes = 0;
  const DataType* target = nullptr;  ///< What it points to, or its elements.
  std::vector<Member> members;
  std::map<std::int64_t, std::string> enumerators;

  [[nodiscard]] bool is_integer() const { return kind >= Kind::Signed && kind <= Kind::Bool; }
  [[nodiscard]] bool is_scalar() const { return kind >= Kind::Signed && kind <= Kind::Pointer; }
  [[nodiscard]] std::uint64_t count() const { return target->bytes == 0 ? 0 : bytes / target->bytes; }
};

inline constexpr std::string_view kBfloatName = "__nv_bfloat16";

DataType& new_type(DataType type);
const DataType& pointer_to(const DataType& target);
const DataType& array_of(const DataType& element, std::uint64_t count);
const DataType& integer_type(bool is_signed, std::uint64_t bytes);
const DataType& type_of(simt::Type type);
/// "unsigned int", "float", "size_t", "dim3" and so on; null for any other name.
const DataType* find_builtin_type(std::string_view name);
inline const DataType& builtin_type(std::string_view name) { return *find_builtin_type(name); }

}  // namespace warpglass::debug
