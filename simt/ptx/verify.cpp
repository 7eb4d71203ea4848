#include "simt/ptx/verify.h"

#include <algorithm>
#include <bit>
#include <span>
#include <unordered_map>

#include "simt/base/error.h"
#include "simt/ptx/opcode.h"

namespace warpglass::simt::ptx {
namespace {

using Kind = Operand::Kind;

bool is_untyped(Type type) { return type >= Type::B8 && type <= Type::B64; }
bool is_integer(Type type) { return type >= Type::U8 && type <= Type::S64; }

/// The type of this size in the family that starts with `narrowest`.
Type with_size(Type narrowest, unsigned bytes) {
  return static_cast<Type>(static_cast<int>(narrowest) + std::countr_zero(bytes));
}

/// Sizes aside, untyped bits go with anything, and signed with unsigned. The assembler counts .f16x2 as an integer too.
bool is_same_kind(Type declared, Type needed) {
  if (declared == Type::Pred || needed == Type::Pred) return declared == needed;
  return declared == needed || is_untyped(declared) || is_untyped(needed) ||
         (is_integer(needed) && (is_integer(declared) || declared == Type::F16x2));
}

bool takes_literal(Type type, Kind literal) {
  if (literal == Kind::Integer) return !is_float(type);
  return type == Type::F32 || type == Type::F64 || type == (literal == Kind::Float32 ? Type::B32 : Type::B64);
}

/// What one operand must be: a word of Syntax::operands, with the opcode's types filled in.
struct OperandRule {
  std::string_view name;
  std::string_view marks;
  Type type{};

  [[nodiscard]] bool has(char mark) const { return marks.find(mark) != std::string_view::npos; }
};

/// What the instructions with one opcode must look like.
struct OpcodeRules {
  explicit OpcodeRules(std::string_view opcode) : match(match_opcode(opcode)) {
    if (match.syntax == nullptr) return;
    const auto has = [&](std::string_view word) { return std::ranges::count(match.modifiers, word) != 0; };
    vector_width = has("v2") ? 2 : has("v4") ? 4 : 1;
    for (const std::string_view word : words_of(match.syntax->operands)) {
      const std::string_view name = word.substr(0, word.find_first_of("+&%*#/?"));
      if (name == "policy" && !has("L2::cache_hint")) continue;
      operands.push_back({.name = name, .marks = word.substr(name.size()), .type = type_named(name)});
    }
  }

  [[nodiscard]] Type type_named(std::string_view name) const {
    if (name.size() == 1) return match.types.at(name[0] - '0');
    if (name == "wide") return with_size(is_signed(match.types[0]) ? Type::S8 : Type::U8, 2 * size_of(match.types[0]));
    return name == "policy" ? Type::B64 : parse_type(name).value_or(Type::None);
  }

  OpcodeMatch match;
  std::vector<OperandRule> operands;
  std::size_t vector_width = 1;
};

class InstructionVerifier {
 public:
  InstructionVerifier(const Module& module, const Function& function, const Instruction& instruction)
      : module_(module), function_(function), instruction_(instruction) {}

  void check(const OpcodeRules& rules) const {
    if (!rules.match.error.empty()) refuse("{}", rules.match.error);
    if (instruction_.opcode == "call" || instruction_.opcode == "call.uni") check_call();
    if (rules.match.syntax == nullptr) return;

    const std::size_t count = instruction_.operands.size();
    const std::size_t most = rules.operands.size();
    const auto is_optional = [](const OperandRule& rule) { return rule.has('?'); };
    const std::size_t least = std::ranges::any_of(rules.operands, is_optional) ? most - 1 : most;
    if (count < least || count > most) {
      refuse("takes {}{} operands, not {}", least, least == most ? "" : fmt::format(" or {}", most), count);
    }
    auto operand = instruction_.operands.begin();
    for (const OperandRule& rule : rules.operands) {
      if (count == most || !is_optional(rule)) check_operand(*operand++, rule, rules.vector_width);
    }
  }

 private:
  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) const {
    const std::vector<Location>& places = instruction_.locations;
    const bool has_source = !places.empty() && places.back().line != 0;
    fail(ErrorKind::Compile, "{}:{}: {}: {}{}", module_.name, instruction_.ptx_line, instruction_.opcode,
         fmt::format(format, std::forward<Args>(args)...),
         has_source ? fmt::format(" (from {}:{})", module_.files.at(places.back().file), places.back().line) : "");
  }

  void check_operand(const Operand& operand, const OperandRule& rule, std::size_t vector_width) const {
    if (rule.name == "any") return;
    if (rule.name == "[]") return check_address(operand);
    if (rule.name == "constant") {
      if (operand.kind != Kind::Integer) refuse("needs a constant");
    } else if (operand.kind == Kind::Pair && rule.has('/')) {
      check_value(operand.elements[0], rule);
      check_value(operand.elements[1], {.type = Type::Pred});
    } else if (rule.has('#')) {
      // Elements narrower than a word are packed into registers of 32 bits.
      const Type packed = rule.type == Type::F16 ? Type::F16x2 : Type::B32;
      for (const Operand& part : operand.elements)
        check_register(part, size_of(rule.type) < 4 ? packed : rule.type, false);
    } else if (operand.kind == Kind::Vector) {
      check_vector(operand, rule, vector_width);
    } else {
      check_value(operand, rule);
    }
  }

  void check_address(const Operand& operand) const {
    if (operand.kind != Kind::Address || operand.elements.size() != 1) refuse("needs an [address]");
    if (operand.elements[0].kind != Kind::Register) return;
    const Register& base = function_.registers[operand.elements[0].index];
    if (!is_untyped(base.type) && !is_integer(base.type)) {
      refuse("{} is .{}, which cannot hold an address", base.name, to_string(base.type));
    }
  }

  /// The assembler asks little of a vector's elements but their size.
  void check_vector(const Operand& vector, const OperandRule& rule, std::size_t width) const {
    const std::size_t count = vector.elements.size();
    const unsigned bytes = rule.has('*') ? size_of(rule.type) / count : size_of(rule.type);
    if (rule.has('*') ? bytes * count != size_of(rule.type) : count != width) {
      refuse("a vector of {} does not match the type", count);
    }
    const auto is_real = [&](const Operand& element) {
      return element.kind == Kind::Register && !is_same_kind(function_.registers[element.index].type, Type::U32);
    };
    const bool is_misread = is_integer(rule.type) && std::ranges::all_of(vector.elements, is_real);
    for (const Operand& element : vector.elements) {
      check_register(element, is_misread || bytes == 0 ? rule.type : with_size(Type::B8, bytes), rule.has('+'));
    }
  }

  void check_value(const Operand& operand, const OperandRule& rule) const {
    switch (operand.kind) {
      case Kind::Register: return check_register(operand, rule.type, rule.has('+'));
      case Kind::Integer:
      case Kind::Float32:
      case Kind::Float64: return check_literal(operand.kind, rule.type);
      case Kind::Special: return check_special(operand.name, rule);
      case Kind::Variable:
      case Kind::ModuleVariable:
        if (rule.has('&') || operand.has_offset) return;
        refuse("{} is a variable; read it with ld, or take its address with mov", variable(operand).name);
      case Kind::Function:
      case Kind::Sink: return;
      default: refuse("needs a register or a number of type .{}", to_string(rule.type));
    }
  }

  void check_register(const Operand& operand, Type type, bool may_be_wider) const {
    if (operand.kind != Kind::Register) return;
    const Register& declared = function_.registers[operand.index];
    const bool fits = may_be_wider ? size_of(declared.type) >= size_of(type) : size_of(declared.type) == size_of(type);
    if (fits && is_same_kind(declared.type, type)) return;
    refuse("{} is .{}, but .{} is needed", declared.name, to_string(declared.type), to_string(type));
  }

  void check_literal(Kind literal, Type type) const {
    if (takes_literal(type, literal)) return;
    if (type == Type::F32 || type == Type::F64) refuse("an integer is no .{}; write it with a point", to_string(type));
    refuse("this number is no .{}", to_string(type));
  }

  void check_special(const std::string& name, const OperandRule& rule) const {
    if (!rule.has('%')) refuse("{} is not a declared register, and only mov and cvt read special ones", name);
    const bool is_wide =
        name.ends_with("64") || name == "%globaltimer" || name == "%gridid" || name == "%current_graph_exec";
    if (size_of(rule.type) == 8 && !is_wide) refuse("{} is not a register of 64 bits", name);
  }

  [[nodiscard]] const Variable& variable(const Operand& operand) const {
    return (operand.kind == Kind::Variable ? function_.variables : module_.variables)[operand.index];
  }

  void check_call() const {
    const std::vector<Operand>& operands = instruction_.operands;
    const auto callee = std::ranges::find(operands, Kind::Function, &Operand::kind);
    if (callee == operands.end()) return;
    const Function& function = module_.functions[callee->index];
    const std::span arguments = callee + 1 == operands.end() ? std::span<const Operand>() : callee[1].elements;
    // An array of no size stands for any further arguments, and may be left out.
    const bool is_variadic = !function.parameters.empty() && bytes_of(function, function.parameters.back()) == 0;
    if (arguments.size() != function.parameters.size() && !is_variadic) {
      refuse("{} takes {} arguments, not {}", function.name, function.parameters.size(), arguments.size());
    }
    for (std::size_t index = 0; index < std::min(arguments.size(), function.parameters.size()); ++index) {
      const std::uint64_t given = bytes_of(function_, arguments[index]);
      const std::uint64_t needed = bytes_of(function, function.parameters[index]);
      if (given != 0 && needed != 0 && given != needed) {
        refuse("argument {} of {} has {} bytes, but {} are needed", index + 1, function.name, given, needed);
      }
    }
  }

  /// 0 for a literal, which takes any size.
  static std::uint64_t bytes_of(const Function& function, const Operand& operand) {
    if (operand.kind == Kind::Register) return size_of(function.registers[operand.index].type);
    return operand.kind == Kind::Variable ? function.variables[operand.index].bytes : 0;
  }

  const Module& module_;
  const Function& function_;
  const Instruction& instruction_;
};

}  // namespace

void verify(const Module& module) {
  std::unordered_map<std::string_view, OpcodeRules> known;
  for (const Function& function : module.functions) {
    for (const Instruction& instruction : function.body) {
      const OpcodeRules& rules = known.try_emplace(instruction.opcode, instruction.opcode).first->second;
      InstructionVerifier(module, function, instruction).check(rules);
    }
  }
}

}  // namespace warpglass::simt::ptx
