#include "simt/compile/as_written.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "simt/compile/passes/passes.h"
#include "simt/compile/translate/statement.h"
#include "simt/ptx/names.h"

namespace warpglass::simt::lower {
namespace {

constexpr std::uint32_t kSiteMark = 1U << 31;
/// Few enough that no launch is refused for them.
constexpr std::uint32_t kNominalRegisters = 32;

/// A `return` in a kernel gets its own copy of the kernel's end. Otherwise the lanes around it would meet only there.
void exit_at_returns(Code& code) {
  for (Block& block : code.blocks) {
    if (block.size() != 2 || block[1].effect() != isa::Effect::Branch || block[1].guarded()) continue;
    const Block end = code.blocks[block[1].target];
    if (end.size() != 2 || end[1].effect() != isa::Effect::Exit || end[1].guarded()) continue;
    block.pop_back();
    block.insert(block.end(), end.begin(), end.end());
  }
}

std::vector<const Instruction*> in_program_order(const Code& code) {
  std::vector<const Instruction*> instructions;
  for (const Block& block : code.blocks) {
    for (const Instruction& instruction : block) instructions.push_back(&instruction);
  }
  return instructions;
}

/// An op that belongs to no PTX instruction, or was moved ahead of the first, counts as part of the next.
void note_sites(std::span<const Instruction* const> instructions, Program& program, Origins& origins) {
  const Pc first = std::ranges::find(instructions, kSiteMark, &Instruction::line) - instructions.begin();
  origins.site_of_op.resize(instructions.size());
  std::uint32_t site = origins.sites.size() - 1;
  for (Pc pc = instructions.size(); pc-- > 0;) {
    const Instruction& instruction = *instructions[pc];
    if (pc >= first && instruction.line >= kSiteMark) site = instruction.line - kSiteMark;
    origins.site_of_op[pc] = site;
    program.ops[pc].line = origins.sites[site].line;
    if (instruction.effect() == isa::Effect::Call) {
      origins.call_bytes[pc] = origins.call_bytes[pc + 1] = instructions[pc + 1]->sources[1].index;
    }
  }
}

/// No slot is reused, so a register keeps its value after its last use. Where there are too many, none has a name.
void pin_registers(const Code& code, std::span<const Instruction* const> instructions, Program& program,
                   Origins& origins) {
  if (code.fixed_slots + code.variable_count() > std::numeric_limits<isa::Slot>::max() / 2) {
    for (Origins::Copy& copy : origins.copies) {
      copy.registers.clear();
      copy.parameters.clear();
    }
    return;
  }
  program.word_slots = code.fixed_slots;
  program.predicate_slots = 1;
  std::vector<std::uint32_t> slots(code.variable_count());
  for (std::size_t index = 1; index < slots.size(); ++index) {
    slots[index] = code.is_predicate[index] ? 2 * program.predicate_slots++ : program.word_slots++;
  }
  program.unset_words.resize(program.word_slots);
  std::iota(program.unset_words.begin(), program.unset_words.end(), 0);

  const auto pin = [&](isa::Slot& slot, Value value) {
    if (value.is_variable()) slot = static_cast<isa::Slot>(slots[value.index] + (value.negated ? 1 : 0));
  };
  for (Pc pc = 0; pc < instructions.size(); ++pc) {
    Op& op = program.ops[pc];
    pin(op.guard, instructions[pc]->guard);
    isa::Slot* operand = op.operands.data();
    for (const Value value : instructions[pc]->results) pin(*operand++, value);
    for (const Value value : instructions[pc]->sources) pin(*operand++, value);
  }
  for (Origins::Copy& copy : origins.copies) {
    const auto to_slots = [&](Values& words) {
      for (Value& word : words) word.index = slots[word.index];
    };
    std::ranges::for_each(copy.registers, to_slots);
    for (auto& [index, words] : copy.parameters) to_slots(words);
  }
}

}  // namespace

void OriginNotes::enter(const Frame& frame, const Emitter& out) {
  Origins::Copy copy{.function = &frame.function, .on_stack = frame.local_base == kStackPointer};
  if (!open_copies_.empty()) copy.caller = out.line - kSiteMark;
  open_copies_.push_back(origins_.copies.size());
  origins_.copies.push_back(std::move(copy));
}

void OriginNotes::mark(const ptx::Instruction& instruction, Emitter& out) {
  const ptx::Function& function = *origins_.copies[open_copies_.back()].function;
  const bool own_line = out.line < kSiteMark;
  origins_.sites.push_back({.copy = open_copies_.back(),
                            .instruction = static_cast<std::uint32_t>(&instruction - function.body.data()),
                            .line = own_line ? out.line : origins_.sites[out.line - kSiteMark].line,
                            .own_line = own_line});
  out.line = kSiteMark + origins_.sites.size() - 1;

  // Jumps get threaded away, so `break`, `return` and a closing brace need an op to stop at. So does the very start.
  const bool jumps = !instruction.guard && (instruction.opcode.starts_with("bra") || instruction.opcode == "ret");
  const bool is_else_jump = &instruction != function.body.data() && (&instruction - 1)->guard &&
                            (&instruction - 1)->ptx_line + 1 == instruction.ptx_line && instruction.opcode != "ret";
  if ((jumps && !is_else_jump) || origins_.sites.size() == 1) out.compute("mov.b32", {immediate(0)});
}

void OriginNotes::leave(const Frame& frame) {
  Origins::Copy& copy = origins_.copies[open_copies_.back()];
  copy.local_offsets = frame.local_offsets;
  copy.registers = frame.registers;
  for (const auto& [index, parameter] : frame.parameters) copy.parameters[index] = parameter.words;
  open_copies_.pop_back();
}

Program lower_as_written(const ptx::Module& module, const ptx::Function& kernel,
                         std::span<const DeviceAddress> addresses, Origins& origins) {
  Program program{.name = ptx::source_name(kernel.name), .required_block = kernel.required_threads};
  if (kernel.max_threads) program.max_threads = kernel.max_threads->volume();
  program.registers_per_thread = kNominalRegisters;
  program.is_unoptimised = true;
  Program unused;
  origins = {
      .module = &module, .addresses = {addresses.begin(), addresses.end()}, .layout = lay_out(module, kernel, unused)};

  OriginNotes notes(origins);
  Code code = translate(module, kernel, addresses, program, &notes);
  if (origins.sites.empty()) origins.sites.emplace_back();  // An empty kernel still has an op that exits.
  simplify_control_flow(code);
  exit_at_returns(code);
  order_blocks(code);
  save_across_calls(code);
  emit_program(code, program);

  const std::vector<const Instruction*> instructions = in_program_order(code);
  note_sites(instructions, program, origins);
  pin_registers(code, instructions, program, origins);
  return program;
}

}  // namespace warpglass::simt::lower
