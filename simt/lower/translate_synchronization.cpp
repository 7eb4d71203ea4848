// Barriers and fences, which PTX spells in many ways.
#include "simt/lower/statement.h"

namespace warpglass::simt::lower {
namespace {

void translate_barrier(Statement& statement) {
  statement.take("cta");
  statement.take("aligned");
  const isa::Opcode opcode = statement.row("bar" + statement.remainder().substr(statement.mnemonic().size()));
  const isa::Form& row = *opcode.form;
  if (row.effect != isa::Effect::Barrier) return translate_row(statement, opcode);

  // A reduction has a result before the barrier's number and a vote after the optional thread count.
  const std::size_t extra = row.results.size();
  const bool counted = statement.operand_count() > 1 + 2 * extra;
  statement.expect_operands(1 + 2 * extra + (counted ? 1 : 0));
  Values sources{statement.read_word(statement.operand(extra), Type::U32),
                 counted ? statement.read_word(statement.operand(extra + 1), Type::U32) : immediate(0)};
  Values results;
  if (extra != 0) {
    sources.push_back(statement.read_word(statement.operand(statement.operand_count() - 1), Type::Pred));
    results = statement.target(statement.operand(0), row.results[0]);
  }
  statement.out().emit(opcode, std::move(results), std::move(sources));
}

void translate_fence(Statement& statement) {
  statement.take_one_of({"sc", "acq_rel", "acquire", "release"});
  const auto scope = statement.take_one_of({"cta", "gl", "gpu", "sys"});
  statement.expect_no_more_modifiers();
  statement.expect_operands(0);
  if (!scope) statement.malformed("needs a scope");
  statement.out().emit(scope == "cta" ? "membar.cta" : "membar.gl", {}, {});
}

}  // namespace

bool translate_synchronization(Statement& statement) {
  const std::string_view mnemonic = statement.mnemonic();
  if (mnemonic == "bar" || mnemonic == "barrier") {
    translate_barrier(statement);
  } else if (mnemonic == "membar" || mnemonic == "fence") {
    translate_fence(statement);
  } else {
    return false;
  }
  return true;
}

}  // namespace warpglass::simt::lower
