// One pass over the instructions in the order of the text, which follows each parameter from register to register.
#include "simt/ptx/parameter_uses.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "simt/base/text.h"

namespace warpglass::simt::ptx {
namespace {

/// What is known of a register's latest value.
struct RegisterValue {
  std::optional<std::size_t> points_into;  ///< The array of that parameter.
  std::optional<std::size_t> loaded_from;  ///< That parameter's array, or the parameter itself if it is a number.
  unsigned loaded_bytes = 0;
  Type computed_as = Type::None;
  std::uint64_t scale = 0;  ///< It is an index times this.
};

bool is_only_bits(Type type) { return type <= Type::B64; }

/// Only the width in memory counts for an integer: a byte is loaded into a register of 16 or 32 bits.
Type as_stored(Type type, unsigned bytes) {
  return is_float(type) ? type : bytes == 1 ? Type::S8 : bytes == 2 ? Type::S16 : bytes == 4 ? Type::S32 : Type::S64;
}

std::span<const Operand> scalars_of(const Operand& operand) {
  return operand.kind == Operand::Kind::Vector ? std::span(operand.elements) : std::span(&operand, 1);
}

class UseFinder {
 public:
  UseFinder(const Function& kernel, const std::vector<bool>& is_pointer)
      : uses(is_pointer.size()), kernel_(kernel), is_pointer_(is_pointer), values_(kernel.registers.size()) {}

  void visit(const Instruction& instruction) {
    const std::vector<std::string_view> words = split(instruction.opcode, '.');
    std::vector<Type> types;
    for (const std::string_view word : words) {
      if (const auto type = parse_type(word)) types.push_back(*type);
    }
    if (types.empty() || instruction.operands.size() < 2) return;
    const std::string_view name = words.front();
    if (name == "ld" || name == "ldu" || name == "st" || name == "atom" || name == "red") {
      access(instruction.operands, types.front(), name == "atom" || name == "red");
    } else {
      compute(name, instruction.operands, types);
    }
  }

  std::vector<ParameterUse> uses;

 private:
  [[nodiscard]] RegisterValue value_of(const Operand& operand) const {
    if (operand.kind == Operand::Kind::Special) return {.computed_as = Type::U32};
    return operand.kind == Operand::Kind::Register ? values_[operand.index] : RegisterValue{};
  }

  void assign(const Operand& destination, const RegisterValue& value) {
    for (const Operand& scalar : scalars_of(destination)) {
      if (scalar.kind == Operand::Kind::Register) values_[scalar.index] = value;
    }
  }

  void access(std::span<const Operand> operands, Type type, bool is_atomic) {
    const bool has_result = operands[0].kind != Operand::Kind::Address;
    const Operand& address = operands[has_result ? 1 : 0];
    if (address.elements.empty()) return;
    const Operand& base = address.elements.front();
    const unsigned bytes = size_of(type);
    for (std::size_t i = 0; i < uses.size(); ++i) {
      if (base.kind != Operand::Kind::Variable || base.index != kernel_.parameters[i].index) continue;
      return assign(operands[0], is_pointer_[i] ? RegisterValue{.points_into = i}
                                                : RegisterValue{.loaded_from = i, .loaded_bytes = bytes});
    }
    const RegisterValue pointer = value_of(base);
    if (pointer.points_into) {
      ParameterUse& use = uses[*pointer.points_into];
      if (pointer.scale != 0) use.stride = use.stride == 0 ? pointer.scale : std::min(use.stride, pointer.scale);
      // Compilers move floats with unsigned loads and stores, so those say nothing.
      if (is_float(type) || is_signed(type) || (is_atomic && !is_only_bits(type)))
        use.types.insert(as_stored(type, bytes));
      for (const Operand& stored : has_result ? std::span<const Operand>() : scalars_of(operands[1])) {
        const Type computed = value_of(stored).computed_as;
        if (!is_only_bits(computed)) use.types.insert(as_stored(computed, bytes));
      }
    }
    if (has_result) assign(operands[0], {.loaded_from = pointer.points_into, .loaded_bytes = bytes});
  }

  void compute(std::string_view name, std::span<const Operand> operands, std::span<const Type> types) {
    const std::span<const Operand> sources = operands.subspan(1);
    if (name == "mov" || name == "cvta" || name == "selp") return assign(operands[0], value_of(sources[0]));
    RegisterValue result{.computed_as = types.front()};
    if (sources.size() > 1 && sources[1].kind == Operand::Kind::Integer && sources[1].value > 0) {
      const auto constant = static_cast<std::uint64_t>(sources[1].value);
      if (name == "mul" || name == "mad") result.scale = constant;
      if (name == "shl" && constant < 32) result.scale = std::uint64_t{1} << constant;
    }
    const bool is_index = name == "shl" && types.front() == Type::B64;
    for (const Operand& source : sources) {
      const RegisterValue value = value_of(source);
      if (value.loaded_from && (is_index || !is_only_bits(types.back())))
        uses[*value.loaded_from].types.insert(as_stored(types.back(), value.loaded_bytes));
      if (name != "add" && name != "mad") continue;
      if (value.points_into) result.points_into = value.points_into;
      if (value.scale != 0 && (result.scale == 0 || value.scale < result.scale) && name == "add")
        result.scale = value.scale;
    }
    assign(operands[0], result);
  }

  const Function& kernel_;
  const std::vector<bool>& is_pointer_;
  std::vector<RegisterValue> values_;
};

bool is_use_of(Type type, NpyType dtype, std::uint64_t stride) {
  const bool holds_floats = dtype.kind == NpyType::Kind::Float || dtype.kind == NpyType::Kind::Complex;
  if (type == Type::Bf16 || type == Type::Bf16x2) return !holds_floats && dtype.bytes == 2;
  const unsigned bytes = type == Type::F16x2 ? 2 : size_of(type);
  if (is_float(type)) return holds_floats && dtype.bytes == (dtype.kind == NpyType::Kind::Complex ? 2 : 1) * bytes;
  // Of a wide integer a kernel may load only the low part, and it may load several bytes as one word.
  return !holds_floats && (dtype.bytes == bytes || dtype.bytes == stride || dtype.bytes == 1);
}

}  // namespace

std::string ParameterUse::conflict_with(NpyType dtype) const {
  if (!types.empty() && std::ranges::none_of(types, [&](Type type) { return is_use_of(type, dtype, stride); })) {
    const Type type = *types.rbegin();
    return is_float(type) ? fmt::format("uses its elements as .{}", to_string(type))
                          : fmt::format("uses its elements as {}-bit integers", 8 * size_of(type));
  }
  const std::size_t part_bytes = dtype.kind == NpyType::Kind::Complex ? dtype.bytes / 2 : dtype.bytes;
  return stride != 0 && stride < part_bytes ? fmt::format("indexes it in steps of {} bytes", stride) : "";
}

std::vector<ParameterUse> parameter_uses(const Function& kernel, const std::vector<bool>& is_pointer) {
  UseFinder finder(kernel, is_pointer);
  for (const Instruction& instruction : kernel.body) finder.visit(instruction);
  return std::move(finder.uses);
}

}  // namespace warpglass::simt::ptx
