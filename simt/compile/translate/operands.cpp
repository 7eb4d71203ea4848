// How a statement's operands become 32-bit values.
#include <algorithm>
#include <bit>
#include <utility>

#include "simt/base/error.h"
#include "simt/compile/lower.h"
#include "simt/compile/translate/statement.h"
#include "simt/isa/special_register.h"
#include "simt/ptx/names.h"

namespace warpglass::simt::lower {

using OperandKind = ptx::Operand::Kind;

namespace {

Values new_variables(Type type, Code& code) {
  return type == Type::Pred ? Values{code.new_predicate()} : new_registers(code, isa::words_of(type));
}

/// Starts from every register that is written, and strikes out those written by anything but cvta or a step from
/// another.
std::vector<bool> find_shared_pointers(const ptx::Function& function) {
  std::vector<bool> shared(function.registers.size());
  for (const ptx::Instruction& instruction : function.body) {
    if (!instruction.operands.empty() && instruction.operands[0].kind == OperandKind::Register)
      shared[instruction.operands[0].index] = true;
  }
  bool changed = true;
  const auto is_shared = [&](const ptx::Operand& operand) {
    return operand.kind == OperandKind::Register && shared[operand.index];
  };
  const auto strike_out = [&](const ptx::Operand& operand) {
    if (!is_shared(operand)) return;
    shared[operand.index] = false;
    changed = true;
  };
  std::ranges::for_each(function.parameters, strike_out);
  while (std::exchange(changed, false)) {
    for (const ptx::Instruction& instruction : function.body) {
      const std::string& opcode = instruction.opcode;
      const std::span operands = instruction.operands;
      if (operands.empty() || operands[0].kind == OperandKind::Address || opcode == "cvta.shared.u64") continue;
      const bool steps = opcode == "add.s64" || opcode == "mov.u64" || opcode == "mov.b64";
      if (steps && operands[0].elements.empty() && std::ranges::any_of(operands.subspan(1), is_shared)) continue;
      strike_out(operands[0]);
      std::ranges::for_each(operands[0].elements, strike_out);
    }
  }
  return shared;
}

Values literal(const ptx::Operand& operand, Type type) {
  const auto bits = static_cast<std::uint64_t>(operand.value);
  if (type == Type::Pred) return {(bits != 0) != operand.negated ? kTrue : kFalse};
  auto number = static_cast<double>(operand.value);
  if (operand.kind == OperandKind::Float64) number = std::bit_cast<double>(bits);
  if (operand.kind == OperandKind::Float32) number = std::bit_cast<float>(static_cast<std::uint32_t>(bits));

  const bool single = type == Type::F32 || (size_of(type) == 4 && operand.kind == OperandKind::Float64);
  if (single && operand.kind != OperandKind::Float32) {
    return {immediate(std::bit_cast<std::uint32_t>(static_cast<float>(number)))};
  }
  if (type == Type::F64 && operand.kind != OperandKind::Float64)
    return immediate64(std::bit_cast<std::uint64_t>(number));
  return immediate64(bits);
}

}  // namespace

Values new_registers(Code& code, std::size_t count) {
  Values words(count);
  for (Value& word : words) word = code.new_register();
  return words;
}

const Values& Frame::words_of_register(std::uint32_t index, Code& code) {
  if (registers[index].empty()) registers[index] = new_variables(function.registers[index].type, code);
  return registers[index];
}

ParameterWords& Frame::words_of_parameter(std::uint32_t index, Code& code) {
  ParameterWords& parameter = parameters[index];
  while (parameter.words.size() * kWordBytes < function.variables[index].bytes) {
    parameter.words.push_back(code.new_register());
  }
  parameter.written.resize(parameter.words.size());
  return parameter;
}

unsigned Statement::register_bytes(const ptx::Operand& operand) const {
  return operand.kind == OperandKind::Register ? size_of(frame_.function.registers[operand.index].type) : 0;
}

const ptx::Variable* Statement::variable(const ptx::Operand& operand) const {
  if (operand.kind == OperandKind::Variable) return &frame_.function.variables[operand.index];
  if (operand.kind == OperandKind::ModuleVariable) return &unit_.module.variables[operand.index];
  return nullptr;
}

bool Statement::points_to_shared(const ptx::Operand& operand) {
  if (frame_.shared_pointers.empty()) frame_.shared_pointers = find_shared_pointers(frame_.function);
  return operand.kind == OperandKind::Register && frame_.shared_pointers[operand.index];
}

Values Statement::register_words(const ptx::Operand& operand, Type type) {
  const ptx::Register& declared = frame_.function.registers[operand.index];
  if ((declared.type == Type::Pred) != (type == Type::Pred) || size_of(declared.type) < size_of(type)) {
    malformed(fmt::format("{} is .{}, but .{} is needed", declared.name, to_string(declared.type), to_string(type)));
  }
  Values words = frame_.words_of_register(operand.index, out().code);
  words.resize(isa::words_of(type));
  return words;
}

Values Statement::special(const std::string& name) {
  const auto index_in = [&](const auto& names) {
    const auto found = std::ranges::find(names, name);
    return found == names.end() ? std::nullopt : std::optional<std::uint32_t>(found - names.begin());
  };
  if (const auto index = index_in(isa::kLaunchConstantNames)) return {constant(*index), immediate(0)};
  if (const auto index = index_in(isa::kSpecialRegisterNames)) {
    return {out().compute("special", {immediate(*index)}), immediate(0)};
  }
  for (const std::string clock : {"clock", "globaltimer"}) {
    const std::string stem = "%" + clock;
    if (name != stem && name != stem + "64" && name != stem + "_lo" && name != stem + "_hi") continue;
    Values words = new_variables(Type::U64, out().code);
    out().emit(clock, words, {});
    return name.ends_with("_hi") ? Values{words[1], immediate(0)} : words;
  }
  // Declared registers never get here, so what does not look like one of PTX's own is a mistake.
  constexpr auto kLacking =
      std::to_array<std::string_view>({"%cluster", "%ncluster", "%is_explicit_cluster", "%gridid", "%pm", "%envreg",
                                       "%reserved_smem", "%aggr_smem", "%current_graph"});
  if (std::ranges::none_of(kLacking, [&](std::string_view stem) { return name.starts_with(stem); })) {
    malformed(name + " is neither a declared register nor a special one");
  }
  unsupported("the special register " + name);
}

Value Statement::lane_bits(unsigned first, unsigned count) {
  const bool in_kernel = frame_.local_base != kStackPointer;
  if (in_kernel && unit_.lane_bits.contains({first, count})) return unit_.lane_bits.at({first, count});
  const Value bits = out().compute("bfe.u32", {special("%laneid")[0], immediate(first), immediate(count)});
  if (!in_kernel) return bits;
  // Both instructions move to the start of the kernel, out of any loop, as the assembler would have them.
  Block& current = out().code.blocks.back();
  const Block computed(current.end() - 2, current.end());
  current.resize(current.size() - computed.size());
  Block& entry = out().code.blocks.front();
  entry.insert(entry.begin(), computed.begin(), computed.end());
  return unit_.lane_bits[{first, count}] = bits;
}

Values Statement::address_of(const ptx::Operand& operand) {
  const ptx::Variable& named = *variable(operand);
  if (const auto found = unit_.layout.addresses.find(&named); found != unit_.layout.addresses.end()) {
    return immediate64(found->second + operand.value);
  }
  if (operand.kind == OperandKind::ModuleVariable) {
    const DeviceAddress address = unit_.addresses[operand.index];
    if (address == 0) unsupported("using " + ptx::source_name(named.name) + " from another file");
    return immediate64(address + operand.value);
  }
  const auto local = frame_.local_offsets.find(operand.index);
  if (local == frame_.local_offsets.end()) unsupported("taking the address of " + named.name);
  return {out().compute("add.s32", {frame_.local_base, immediate(local->second + operand.value)}), immediate(0)};
}

Values Statement::read(const ptx::Operand& operand, Type type) {
  Values words;
  switch (operand.kind) {
    case OperandKind::Register: words = register_words(operand, type); break;
    case OperandKind::Integer:
    case OperandKind::Float32:
    case OperandKind::Float64: words = literal(operand, type); break;
    case OperandKind::Special: words = special(operand.name); break;
    case OperandKind::Variable:
    case OperandKind::ModuleVariable: words = address_of(operand); break;
    case OperandKind::Function: words = immediate64(function_address(unit_.module.functions[operand.index])); break;
    default: malformed("a source must be a register, a number or a name");
  }
  if (words.front().is_predicate() != (type == Type::Pred)) malformed("a predicate is needed");
  if (operand.negated && operand.kind == OperandKind::Register) {
    if (type != Type::Pred) malformed("only a predicate can be negated");
    words.front() = !words.front();
  }
  words.resize(isa::words_of(type));
  return words;
}

Values Statement::target(const ptx::Operand& operand, Type type) {
  if (operand.kind == OperandKind::Sink) return new_variables(type, out().code);
  if (operand.kind != OperandKind::Register || operand.negated) malformed("a result must go to a register");
  return register_words(operand, type);
}

void Statement::widen(const ptx::Operand& operand, Type type) {
  if (register_bytes(operand) < 8 || size_of(type) == 8) return;
  const Values words = target(operand, Type::B64);
  if (is_signed(type)) {
    out().emit("shr.s32", {words[1]}, {words[0], immediate(31)});
  } else {
    out().move(words[1], immediate(0));
  }
}

void Statement::write(const ptx::Operand& operand, Type type, const Values& words) {
  const Values to = target(operand, type);
  for (std::size_t word = 0; word < to.size(); ++word) out().move(to[word], words[word]);
  widen(operand, type);
}

Values pack(Statement& statement, std::span<const ptx::Operand> elements, Type type) {
  const unsigned bits = 8 * size_of(type);
  Values words;
  for (unsigned index = 0; index < elements.size(); ++index) {
    const Values element = statement.read(elements[index], type);
    const unsigned position = index * bits % 32;
    if (position == 0) {
      append(words, element);
    } else {
      // Takes the element's bytes from `position` up, and keeps those below.
      const std::uint32_t selectors = (0x3210U & ((1U << position / 2) - 1)) | 0x7654U << position / 2;
      words.back() = statement.out().compute("prmt.b32", {words.back(), element[0], immediate(selectors & 0xFFFF)});
    }
  }
  return words;
}

void unpack(Statement& statement, std::span<const ptx::Operand> elements, Type type, const Values& words) {
  const unsigned bits = 8 * size_of(type);
  for (unsigned index = 0; index < elements.size(); ++index) {
    const auto first = words.begin() + index * bits / 32;
    Values element(first, first + isa::words_of(type));
    const unsigned position = index * bits % 32;
    if (bits < 32 && (position != 0 || statement.register_bytes(elements[index]) > size_of(type))) {
      // Bytes above the element repeat its sign, or come from the zero operand.
      const unsigned low = position / 8;
      const unsigned top = low + size_of(type) - 1;
      const unsigned fill = is_signed(type) ? 8 | top : 4;
      const std::uint32_t selectors = low | (top == low ? fill : top) << 4 | fill << 8 | fill << 12;
      element = {statement.out().compute("prmt.b32", {element[0], immediate(0), immediate(selectors)})};
    }
    statement.write(elements[index], type, element);
  }
}

}  // namespace warpglass::simt::lower
