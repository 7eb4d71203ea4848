// Barriers, fences and exchanges within a warp, which PTX spells in many ways.
#include "simt/compile/translate/statement.h"

namespace warpglass::simt::lower {
namespace {

void translate_barrier(Statement& statement) {
  statement.take("cta");
  const bool is_aligned = statement.take("aligned");
  const std::string spelling = statement.remainder();
  const isa::Opcode opcode = statement.row(
      spelling == "barrier.sync" && !is_aligned ? spelling : "bar" + spelling.substr(statement.mnemonic().size()));
  const isa::Form& row = *opcode.form;
  if (row.effect != isa::Effect::Barrier) return translate_row(statement, opcode);

  // A reduction has a result before the barrier's number and a vote after the optional thread count.
  const std::size_t extra = row.results.size();
  const bool counted = statement.operand_count() > 1 + 2 * extra;
  Values sources{statement.read_word(statement.operand(extra), Type::U32),
                 counted ? statement.read_word(statement.operand(extra + 1), Type::U32) : immediate(0)};
  if (sources[0].is_immediate() && sources[0].index > 15) statement.malformed("barriers are numbered from 0 to 15");
  if (sources[1].is_immediate() && sources[1].index % kWarpSize != 0) {
    statement.malformed("the number of threads must be a multiple of 32");
  }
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
  statement.out().emit(scope == "cta" ? "membar.cta" : "membar.gl", {}, {}).access.system_scope = scope == "sys";
}

/// shfl and vote from before Volta have no member mask, and take whichever lanes are there.
void translate_exchange(Statement& statement) {
  const bool has_mask = statement.take("sync");
  const std::string mnemonic(statement.mnemonic());
  const isa::Opcode opcode = statement.row(mnemonic + ".sync" + statement.remainder().substr(mnemonic.size()));
  translate_row(statement, opcode, has_mask ? Values{} : Values{statement.out().compute("activemask.b32", {})});
}

/// match.all gives the member mask or 0, and optionally which of the two it was.
void translate_match(Statement& statement) {
  const bool all = statement.take("all");
  statement.take("any");
  const isa::Opcode opcode =
      statement.row((all ? "match.all" : "match.any") + statement.remainder().substr(statement.mnemonic().size()));
  const ptx::Operand& to = statement.operand(0);
  if (!all || to.kind != ptx::Operand::Kind::Pair) return translate_row(statement, opcode);
  Values sources = statement.read(statement.operand(1), opcode.form->sources[0]);
  sources.push_back(statement.read_word(statement.operand(2), Type::B32));
  const Values mask = statement.target(to.elements[0], Type::B32);
  statement.out().emit(opcode, mask, std::move(sources));
  statement.out().emit("setp.ne.u32", statement.target(to.elements[1], Type::Pred), {mask[0], immediate(0)});
}

}  // namespace

bool translate_synchronization(Statement& statement) {
  const std::string_view mnemonic = statement.mnemonic();
  if (mnemonic == "bar" || mnemonic == "barrier") {
    translate_barrier(statement);
  } else if (mnemonic == "membar" || mnemonic == "fence") {
    translate_fence(statement);
  } else if (mnemonic == "shfl" || mnemonic == "vote") {
    translate_exchange(statement);
  } else if (mnemonic == "match") {
    translate_match(statement);
  } else if (mnemonic == "griddepcontrol") {
    // It lets a launch overlap the one before in its stream. Here that one has always ended.
    if (!statement.take_one_of({"wait", "launch_dependents"})) statement.malformed("needs .wait or .launch_dependents");
    statement.expect_no_more_modifiers();
  } else {
    return false;
  }
  return true;
}

}  // namespace warpglass::simt::lower
