#include "tools/debug/types.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "simt/base/text.h"

namespace warpglass::debug {
namespace {

using TypeKind = DataType::Kind;
using NamedTypes = std::map<std::string, const DataType*, std::less<>>;

NamedTypes make_builtin_types() {
  NamedTypes types;
  const auto add = [&](TypeKind kind, std::uint64_t bytes, std::string_view spellings) -> DataType& {
    const std::vector<std::string_view> names = split(spellings, ',');
    DataType& type = new_type({.kind = kind, .name = std::string(names.front()), .bytes = bytes});
    for (const std::string_view name : names) types.emplace(name, &type);
    return type;
  };
  add(TypeKind::Void, 0, "void");
  add(TypeKind::Bool, 1, "bool");
  add(TypeKind::Signed, 1, "char,signed char,int8_t");
  add(TypeKind::Signed, 2, "short,short int,int16_t");
  add(TypeKind::Signed, 4, "int,signed,int32_t");
  add(TypeKind::Signed, 8, "long,long int,long long,long long int,int64_t");
  add(TypeKind::Unsigned, 1, "unsigned char,uint8_t");
  add(TypeKind::Unsigned, 2, "unsigned short,uint16_t");
  add(TypeKind::Unsigned, 4, "unsigned int,unsigned,uint32_t");
  add(TypeKind::Unsigned, 8, "unsigned long,unsigned long long,unsigned long long int,uint64_t,size_t");
  add(TypeKind::Float, 2, "__half,half");
  add(TypeKind::Float, 2, kBfloatName);
  add(TypeKind::Float, 4, "float");
  add(TypeKind::Float, 8, "double");
  const DataType* word = types.at("unsigned");
  add(TypeKind::Record, 12, "dim3,uint3").members = {{"x", word, 0}, {"y", word, 4}, {"z", word, 8}};
  return types;
}

}  // namespace

DataType& new_type(DataType type) {
  static auto& all = *new std::deque<DataType>;  // The program's destructors may still launch kernels.
  return all.emplace_back(std::move(type));
}

const DataType* find_builtin_type(std::string_view name) {
  static const auto& types = *new NamedTypes(make_builtin_types());
  const auto found = types.find(name);
  return found == types.end() ? nullptr : found->second;
}

const DataType& pointer_to(const DataType& target) {
  static auto& known = *new std::map<const DataType*, const DataType*>;
  const DataType*& type = known[&target];
  if (type == nullptr) {
    const std::string name = target.name + (target.kind == TypeKind::Pointer ? "*" : " *");
    type = &new_type({.kind = TypeKind::Pointer, .name = name, .bytes = sizeof(std::uint64_t), .target = &target});
  }
  return *type;
}

const DataType& array_of(const DataType& element, std::uint64_t count) {
  static auto& known = *new std::map<std::pair<const DataType*, std::uint64_t>, const DataType*>;
  const DataType*& type = known[{&element, count}];
  if (type == nullptr) {
    std::string name = element.name;
    name.insert(element.kind == TypeKind::Array ? name.find('[') : name.size(), fmt::format("[{}]", count));
    type = &new_type({.kind = TypeKind::Array, .name = name, .bytes = element.bytes * count, .target = &element});
  }
  return *type;
}

const DataType& integer_type(bool is_signed, std::uint64_t bytes) {
  return builtin_type(fmt::format("{}int{}_t", is_signed ? "" : "u", 8 * bytes));
}

const DataType& type_of(simt::Type type) {
  switch (type) {
    case simt::Type::Pred: return builtin_type("bool");
    case simt::Type::F16: return builtin_type("half");
    case simt::Type::Bf16: return builtin_type(kBfloatName);
    case simt::Type::F32: return builtin_type("float");
    case simt::Type::F64: return builtin_type("double");
    case simt::Type::B32: return builtin_type("int");
    default: return integer_type(is_signed(type), std::max(size_of(type), 1U));
  }
}

}  // namespace warpglass::debug
