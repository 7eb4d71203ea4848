#include "simt/ptx/instruction.h"

#include <iterator>

#include "simt/ptx/constant.h"

namespace warpglass::simt::ptx {
namespace {

Operand enclosing(Operand::Kind kind, Operand first) {
  Operand operand{.kind = kind};
  operand.elements.push_back(std::move(first));
  return operand;
}

bool may_be_variable(const Operand& operand) {
  return operand.kind == Operand::Kind::Variable || operand.kind == Operand::Kind::ModuleVariable ||
         operand.kind == Operand::Kind::Special;
}

}  // namespace

Operand InstructionParser::predicate() {
  const bool negated = lexer_.accept("!");
  const Token token = lexer_.expect(Token::Kind::Word, "a predicate");
  Operand result = named(token);
  if (result.kind == Operand::Kind::Special) lexer_.malformed(token.line, "undeclared register '{}'", token.text);
  if (result.kind != Operand::Kind::Register || function_.registers[result.index].type != Type::Pred) {
    lexer_.malformed(token.line, "'{}' is not a .pred register", token.text);
  }
  result.negated = negated;
  return result;
}

Instruction InstructionParser::instruction(const Token& opcode) {
  if (opcode.text.starts_with('%')) lexer_.malformed(opcode.line, "expected an instruction, found '{}'", opcode.text);
  Instruction result{.opcode = std::string(opcode.text), .ptx_line = opcode.line};
  while (lexer_.at(Token::Kind::Directive)) result.opcode += lexer_.take().text;  // "add .s32" is legal.
  const std::string_view mnemonic = opcode.text.substr(0, opcode.text.find('.'));
  operands_.clear();
  if (!lexer_.at(";") && !lexer_.at("}")) {
    do {
      operands_.push_back(operand(mnemonic));
    } while (lexer_.accept(","));
  }
  lexer_.expect(";");
  result.operands.assign(std::make_move_iterator(operands_.begin()), std::make_move_iterator(operands_.end()));
  return result;
}

Operand InstructionParser::operand(std::string_view mnemonic) {
  if (lexer_.accept("[")) return address();
  // A label that is still to come may shadow a register or parameter.
  if (mnemonic == "bra") return unresolved(lexer_.expect_name("a label").text);
  // Anywhere else, a parenthesis opens a constant expression.
  if (mnemonic == "call" && lexer_.accept("(")) return group(Operand::Kind::List, ")");

  Operand first = lexer_.accept("{") ? group(Operand::Kind::Vector, "}") : scalar();
  if (may_be_variable(first)) {
    if (lexer_.at("[")) return array_element(std::move(first), mnemonic);
    first.has_offset = lexer_.at("+") || lexer_.at("-");
    first.value = parse_offset(lexer_);
  }
  if (lexer_.at("+")) lexer_.unsupported(lexer_.peek().line, "a register can take an offset only inside [ ]");
  if (!lexer_.accept("|")) return first;
  Operand pair = enclosing(Operand::Kind::Pair, std::move(first));
  pair.elements.push_back(scalar());
  return pair;
}

Operand InstructionParser::group(Operand::Kind kind, std::string_view close) {
  Operand result{.kind = kind};
  if (kind == Operand::Kind::List && lexer_.accept(close)) return result;
  do {
    result.elements.push_back(scalar());
  } while (lexer_.accept(","));
  lexer_.expect(close);
  return result;
}

Operand InstructionParser::address() {
  Operand result = enclosing(Operand::Kind::Address, scalar());
  result.value = parse_offset(lexer_);
  while (lexer_.accept(",")) {
    result.elements.push_back(lexer_.accept("{") ? group(Operand::Kind::Vector, "}") : scalar());
  }
  lexer_.expect("]");
  return result;
}

// a[2] is the element's address to mov and cvta, and the element itself to a load or store.
Operand InstructionParser::array_element(Operand array, std::string_view mnemonic) {
  const int line = lexer_.take().line;
  const Variable* variable = context_.linker.find_variable(array.name);
  if (array.kind == Operand::Kind::Variable) variable = &function_.variables[array.index];
  if (array.kind == Operand::Kind::ModuleVariable) variable = &context_.module.variables[array.index];
  if (variable == nullptr) lexer_.malformed(line, "undeclared array '{}'", array.name);
  if (is_symbol(lexer_.peek())) {
    lexer_.unsupported(line, "indexing '{}' by a register is not supported; compute the address", variable->name);
  }
  const auto index = static_cast<std::uint64_t>(parse_integer(lexer_, "an index"));
  lexer_.expect("]");
  const bool wants_address = mnemonic == "mov" || mnemonic == "cvta";
  Operand result = wants_address ? std::move(array) : enclosing(Operand::Kind::Address, std::move(array));
  result.value = static_cast<std::int64_t>(index * variable->element_bytes);
  return result;
}

Operand InstructionParser::scalar() {
  if (is_symbol(lexer_.peek())) return named(lexer_.take());
  if (lexer_.at("!") && is_symbol(lexer_.peek_second())) return predicate();
  return constant();
}

Operand InstructionParser::constant() {
  const Constant value = parse_expression(lexer_);
  Operand result{.kind = Operand::Kind::Integer, .value = static_cast<std::int64_t>(value.bits)};
  if (value.kind == Constant::Kind::Float32) result.kind = Operand::Kind::Float32;
  if (value.kind == Constant::Kind::Float64) result.kind = Operand::Kind::Float64;
  return result;
}

Operand InstructionParser::named(const Token& token) {
  if (token.text == "_") return {.kind = Operand::Kind::Sink};
  const std::string_view name = token.text.substr(0, token.text.find('.'));
  const std::optional<Symbol> symbol = scopes_.find(name, token.line);
  if (!symbol) return unresolved(token.text);
  if (name.size() < token.text.size()) return component(token, *symbol);
  if (symbol->width == 1) return {.kind = symbol->kind, .index = symbol->index};

  Operand vector{.kind = Operand::Kind::Vector};
  for (std::uint32_t i = 0; i < symbol->width; ++i) {
    vector.elements.push_back({.kind = Operand::Kind::Register, .index = symbol->index + i});
  }
  return vector;
}

Operand InstructionParser::component(const Token& token, Symbol symbol) const {
  const std::string_view suffix = token.text.substr(token.text.find('.') + 1);
  if (suffix.size() > 1 && (suffix[0] == 'b' || suffix[0] == 'h') && suffix[1] >= '0' && suffix[1] <= '7') {
    lexer_.unsupported(token.line, "the selectors of video instructions, as in '{}', are not supported", token.text);
  }
  const std::size_t letter = suffix.size() == 1 ? std::string_view("xyzwrgba").find(suffix) : std::string_view::npos;
  if (letter == std::string_view::npos || symbol.width == 1 || letter % 4 >= symbol.width) {
    lexer_.malformed(token.line, "'{}' is not a component of a vector register", token.text);
  }
  return {.kind = Operand::Kind::Register, .index = symbol.index + static_cast<std::uint32_t>(letter % 4)};
}

}  // namespace warpglass::simt::ptx
