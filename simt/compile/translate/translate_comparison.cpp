// Comparisons and selections. The table has setp with one result; every other form is built from it.
#include "simt/compile/translate/statement.h"

namespace warpglass::simt::lower {
namespace {

void select(Statement& statement, Type type, Value first) {
  const Values to = statement.target(statement.operand(0), type);
  const Values a = statement.read(statement.operand(1), type);
  const Values b = statement.read(statement.operand(2), type);
  for (std::size_t word = 0; word < to.size(); ++word) {
    statement.out().emit("selp.b32", {to[word]}, {a[word], b[word], first});
  }
}

void translate_select(Statement& statement) {
  const Type type = statement.take_type();
  statement.expect_no_more_modifiers();
  select(statement, type, statement.read_word(statement.operand(3), Type::Pred));
}

Value compare(Statement& statement, const isa::Opcode& opcode, Values sources) {
  const Value holds = statement.out().code.new_predicate();
  statement.out().emit(opcode, {holds}, std::move(sources)).guard = kTrue;
  return holds;
}

void translate_select_by_sign(Statement& statement) {
  const bool flush = statement.take("ftz");
  const Type tested = statement.take_type();
  const Type type = statement.take_type();
  statement.expect_no_more_modifiers();
  const isa::Opcode opcode = statement.row(with_type(flush ? "setp.ge.ftz" : "setp.ge", tested));
  select(statement, type,
         compare(statement, opcode, {statement.read_word(statement.operand(3), tested), immediate(0)}));
}

bool is_pair(Type type) { return type == Type::F16x2 || type == Type::Bf16x2; }

/// The statement's two predicates: the comparison and its complement, or for a pair one for each half.
Values compare_operands(Statement& statement, const std::string& stem, Type type) {
  Values sources = statement.read(statement.operand(1), type);
  append(sources, statement.read(statement.operand(2), type));
  if (!is_pair(type)) {
    const Value holds = compare(statement, statement.row(with_type(stem, type)), std::move(sources));
    return {holds, !holds};
  }
  const isa::Opcode opcode = statement.row(with_type(stem, type == Type::F16x2 ? Type::F16 : Type::Bf16));
  const Value low = compare(statement, opcode, sources);
  for (Value& word : sources) word = statement.out().compute("shr.u32", {word, immediate(16)});
  return {low, compare(statement, opcode, sources)};
}

/// What `set` writes for true: 1.0, or all ones.
std::uint32_t truth_in(Type type) {
  if (type == Type::F32) return 0x3F800000;
  if (type == Type::F16 || type == Type::F16x2) return 0x3C00;
  if (type == Type::Bf16 || type == Type::Bf16x2) return 0x3F80;
  return ~0U;
}

/// setp, and `set`, which gives a number.
void translate_set(Statement& statement) {
  Emitter& out = statement.out();
  if (statement.mnemonic() == "set") {
    if (const auto opcode = isa::find_opcode(statement.remainder())) return translate_row(statement, *opcode);
  }
  const auto logic = statement.take_one_of({"and", "or", "xor"});
  const Type type = statement.take_type();
  const Type result = statement.mnemonic() == "set" ? statement.take_type() : Type::Pred;
  const ptx::Operand& to = statement.operand(0);
  const bool two_results = to.kind == ptx::Operand::Kind::Pair;

  Values holds = compare_operands(statement, "setp" + statement.remainder().substr(statement.mnemonic().size()), type);
  if (!two_results && !is_pair(type)) holds.pop_back();
  for (Value& value : holds) {
    if (!logic) break;
    value = out.compute(with_type(*logic, Type::Pred), {value, statement.read_word(statement.operand(3), Type::Pred)});
  }
  if (result == Type::Pred) {
    statement.write(two_results ? to.elements[0] : to, Type::Pred, {holds[0]});
    if (two_results) statement.write(to.elements[1], Type::Pred, {holds[1]});
    return;
  }
  const std::uint32_t truth = truth_in(result);
  if (is_pair(type)) {
    const Value low = out.compute("selp.b32", {immediate(truth & 0xFFFF), immediate(0), holds[0]});
    const Value high = out.compute("selp.b32", {immediate(truth << 16), immediate(0), holds[1]});
    out.emit("or.b32", statement.target(to, result), {low, high});
  } else {
    out.emit("selp.b32", statement.target(to, result), {immediate(truth), immediate(0), holds[0]});
  }
}

}  // namespace

bool translate_comparison(Statement& statement) {
  const std::string_view mnemonic = statement.mnemonic();
  if (mnemonic == "setp" || mnemonic == "set") {
    translate_set(statement);
  } else if (mnemonic == "selp") {
    translate_select(statement);
  } else if (mnemonic == "slct") {
    translate_select_by_sign(statement);
  } else {
    return false;
  }
  return true;
}

}  // namespace warpglass::simt::lower
