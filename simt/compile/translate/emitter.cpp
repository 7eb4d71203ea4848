#include "simt/compile/translate/emitter.h"

namespace warpglass::simt::lower {

Instruction& Emitter::emit(const isa::Opcode& opcode, Values results, Values sources) {
  if (const Block& last = code.blocks.back();
      !last.empty() && (last.back().effect() == isa::Effect::Branch || ends_flow(last.back()))) {
    code.blocks.emplace_back();
  }
  ++emitted;
  return code.blocks.back().emplace_back(Instruction{.form = opcode.form,
                                                     .modifiers = opcode.modifiers,
                                                     .results = std::move(results),
                                                     .sources = std::move(sources),
                                                     .guard = guard,
                                                     .line = line,
                                                     .no_unroll = no_unroll});
}

Instruction& Emitter::emit(std::string_view name, Values results, Values sources) {
  return emit(isa::Opcode{.form = &isa::form(name)}, std::move(results), std::move(sources));
}

void Emitter::move(Value to, Value from) { emit(to.is_predicate() ? "mov.pred" : "mov.b32", {to}, {from}); }

void Emitter::branch(Label to) { emit("bra", {}, {}).target = to; }

Value Emitter::compute(std::string_view name, Values sources) {
  const Value result = isa::form(name).results.front() == Type::Pred ? code.new_predicate() : code.new_register();
  emit(name, {result}, std::move(sources)).guard = kTrue;
  return result;
}

Label Emitter::new_label() {
  label_blocks_.push_back(kNoBlock);
  return label_blocks_.size() - 1;
}

void Emitter::place(Label label) {
  no_unroll = false;
  if (!code.blocks.back().empty()) code.blocks.emplace_back();
  label_blocks_[label] = code.blocks.size() - 1;
}

Code Emitter::finish() && {
  code.replace_blocks(std::move(code.blocks), label_blocks_);
  return std::move(code);
}

}  // namespace warpglass::simt::lower
