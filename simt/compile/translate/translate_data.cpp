// Statements that work on registers alone. Most are one table row; the rest are built from 32-bit rows.
#include <algorithm>
#include <utility>

#include "simt/compile/translate/statement.h"

namespace warpglass::simt::lower {
namespace {

using OperandKind = ptx::Operand::Kind;

Type element_type(Statement& statement, const ptx::Operand& vector, Type whole) {
  for (const Type type : {Type::B8, Type::B16, Type::B32}) {
    if (size_of(type) * vector.elements.size() == size_of(whole)) return type;
  }
  statement.malformed("the vector does not have the size of the type");
}

void translate_move(Statement& statement) {
  const bool whole_vectors = statement.take_one_of({"v2", "v4"}).has_value();
  const Type type = statement.take_type();
  statement.expect_no_more_modifiers();
  const ptx::Operand& to = statement.operand(0);
  const ptx::Operand& from = statement.operand(1);
  if (whole_vectors) {
    if (to.elements.empty() || to.elements.size() != from.elements.size()) statement.malformed("needs two vectors");
    Values words = pack(statement, from.elements, type);
    // Through copies, since the two vectors may share registers.
    for (Value& word : words) word = statement.out().compute("mov.b32", {word});
    unpack(statement, to.elements, type, words);
  } else if (to.kind == OperandKind::Vector) {
    unpack(statement, to.elements, element_type(statement, to, type), statement.read(from, type));
  } else if (from.kind == OperandKind::Vector) {
    statement.write(to, type, pack(statement, from.elements, element_type(statement, from, type)));
  } else {
    statement.write(to, type, statement.read(from, type));
  }
}

/// and, or, xor and not treat each word alike.
void translate_logic(Statement& statement) {
  const Type type = statement.take_type();
  statement.expect_no_more_modifiers();
  const bool unary = statement.mnemonic() == "not";
  const Values to = statement.target(statement.operand(0), type);
  const Values a = statement.read(statement.operand(1), type);
  if (unary && type == Type::Pred) return statement.out().move(to[0], !a[0]);
  const Values b = unary ? Values{} : statement.read(statement.operand(2), type);
  const std::string name = with_type(statement.mnemonic(), type == Type::Pred ? type : Type::B32);
  for (std::size_t word = 0; word < to.size(); ++word) {
    statement.out().emit(name, {to[word]}, unary ? Values{a[word]} : Values{a[word], b[word]});
  }
}

/// add, sub and mad with .cc, and addc, subc and madc.
void translate_carry(Statement& statement) {
  Emitter& out = statement.out();
  const std::string_view stem = statement.mnemonic().substr(0, 3);
  const bool sets_carry = statement.take("cc");
  const auto half = stem == "mad" ? statement.take_one_of({"lo", "hi"}) : std::nullopt;
  const Type type = statement.take_type();
  statement.expect_no_more_modifiers();
  const isa::Opcode opcode = statement.row(with_type(stem == "sub" ? "subc" : "addc", type));

  Values sources = statement.read(statement.operand(1), type);
  append(sources, statement.read(statement.operand(2), type));
  if (half) {
    const Values product = new_registers(out.code, isa::words_of(type));
    out.emit(with_type("mul." + std::string(*half), type), product, std::exchange(sources, product)).guard = kTrue;
    append(sources, statement.read(statement.operand(3), type));
  }
  std::optional<Value>& carry = statement.frame().carry;
  if (!carry) carry = out.code.new_predicate();
  const Value neutral = stem == "sub" ? kTrue : kFalse;  // A set flag means "no borrow".
  sources.push_back(statement.mnemonic() == stem ? neutral : *carry);
  Values results = statement.target(statement.operand(0), type);
  results.push_back(sets_carry ? *carry : out.code.new_predicate());
  out.emit(opcode, std::move(results), std::move(sources));
}

void translate_conversion(Statement& statement) {
  const std::string spelling = statement.remainder();
  if (const auto opcode = isa::find_opcode(spelling)) return translate_row(statement, *opcode);
  const Type from = statement.take_type();
  const Type to = statement.take_type();
  statement.expect_no_more_modifiers();
  if (is_float(from) || is_float(to)) statement.unsupported();

  Emitter& out = statement.out();
  Values words = statement.read(statement.operand(1), from);
  const auto extend = [&](Type type) {
    if (size_of(type) < 4) words[0] = out.compute(with_type("extend", type), {words[0]});
  };
  if (size_of(from) < size_of(to)) extend(from);
  if (size_of(to) < statement.register_bytes(statement.operand(0))) extend(to);
  if (words.size() < isa::words_of(to)) {
    words.push_back(is_signed(from) ? out.compute("shr.s32", {words[0], immediate(31)}) : immediate(0));
  }
  statement.write(statement.operand(0), to, words);
}

std::optional<std::uint32_t> window_of(Space space) {
  if (space == Space::Shared) return kSharedWindow;
  if (space == Space::Local) return kLocalWindow;
  if (space == Space::Param) return kParamWindow;
  return std::nullopt;
}

void translate_address_conversion(Statement& statement) {
  const bool to_space = statement.take("to");
  const Space space = statement.take_space().value_or(Space::Generic);
  const Type type = statement.take_type();
  statement.expect_no_more_modifiers();
  const ptx::Variable* variable = statement.variable(statement.operand(1));
  if (variable != nullptr && variable->space != space && variable->space != Space::Param) {
    statement.malformed(variable->name + " is in the " + std::string(to_string(variable->space)) + " space");
  }
  Values words = statement.read(statement.operand(1), type);
  if (const auto window = window_of(space)) words = {words[0], immediate(to_space ? 0 : *window)};
  statement.write(statement.operand(0), type, words);
}

void translate_space_test(Statement& statement) {
  const auto space = statement.take_space();
  statement.expect_no_more_modifiers();
  if (!space || *space == Space::Const) statement.unsupported();
  const Value high = statement.read(statement.operand(1), Type::U64)[1];
  const auto window = window_of(*space);
  statement.out().emit(window ? "setp.eq.u32" : "setp.lt.u32", statement.target(statement.operand(0), Type::Pred),
                       {high, immediate(window.value_or(kSharedWindow))});
}

}  // namespace

bool translate_data(Statement& statement) {
  static const std::map<std::string_view, void (*)(Statement&)> kTranslators{
      {"mov", translate_move},
      {"and", translate_logic},
      {"or", translate_logic},
      {"xor", translate_logic},
      {"not", translate_logic},
      {"addc", translate_carry},
      {"subc", translate_carry},
      {"madc", translate_carry},
      {"cvt", translate_conversion},
      {"cvta", translate_address_conversion},
      {"isspacep", translate_space_test},
  };
  const std::string_view mnemonic = statement.mnemonic();
  const bool starts_carry = (mnemonic == "add" || mnemonic == "sub" || mnemonic == "mad") &&
                            statement.remainder().find(".cc") != std::string::npos;
  const auto found = kTranslators.find(starts_carry ? "addc" : mnemonic);
  if (found != kTranslators.end()) found->second(statement);
  return found != kTranslators.end();
}

void translate_row(Statement& statement, const isa::Opcode& opcode, const Values& implied) {
  const isa::Form& row = *opcode.form;
  const std::size_t first_source = row.results.empty() ? 0 : 1;
  const std::size_t written = row.sources.size() - implied.size();
  if (statement.operand_count() > first_source + written) {
    statement.unsupported(row.name + " with " + std::to_string(statement.operand_count()) + " operands");
  }
  Values sources;
  for (std::size_t index = 0; index < written; ++index) {
    append(sources, statement.read(statement.operand(first_source + index), row.sources[index]));
  }
  append(sources, implied);
  Values results;
  if (!row.results.empty()) {
    // A second result, as in `d|p`, is optional.
    const ptx::Operand& to = statement.operand(0);
    const bool pair = to.kind == OperandKind::Pair && row.results.size() == 2;
    results = statement.target(pair ? to.elements[0] : to, row.results[0]);
    if (row.results.size() == 2) {
      append(results,
             statement.target(pair ? to.elements[1] : ptx::Operand{.kind = OperandKind::Sink}, row.results[1]));
    }
  }
  statement.out().emit(opcode, std::move(results), std::move(sources));
  if (!row.results.empty()) statement.widen(statement.operand(0), row.results[0]);
}

}  // namespace warpglass::simt::lower
