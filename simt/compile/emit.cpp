// Slots are reused as soon as a variable dies, which keeps a warp's registers small enough for the host's cache.
#include <algorithm>
#include <limits>
#include <numeric>
#include <queue>

#include "simt/base/error.h"
#include "simt/compile/ir/liveness.h"
#include "simt/compile/passes/passes.h"

namespace warpglass::simt::lower {
namespace {

constexpr std::uint32_t kMaxSlots = std::numeric_limits<isa::Slot>::max() / 2;

/// Linear scan over one kind of variable. `slot_count` starts at the number of reserved slots.
void assign_slots(const Code& code, const std::vector<std::vector<Interval>>& ranges, bool predicates,
                  std::vector<std::uint32_t>& slots, std::uint32_t& slot_count) {
  std::vector<std::uint32_t> variables;
  for (std::uint32_t variable = 1; variable < ranges.size(); ++variable) {
    if (!ranges[variable].empty() && code.is_predicate[variable] == predicates) variables.push_back(variable);
  }
  std::ranges::stable_sort(variables, {}, [&](std::uint32_t variable) { return ranges[variable].front().first; });

  using Tenancy = std::pair<std::uint32_t, std::uint32_t>;  // Its last position, and the slot.
  std::priority_queue<Tenancy, std::vector<Tenancy>, std::greater<>> taken;
  for (const std::uint32_t variable : variables) {
    if (!taken.empty() && taken.top().first < ranges[variable].front().first) {
      slots[variable] = taken.top().second;
      taken.pop();
    } else {
      slots[variable] = slot_count++;
    }
    taken.emplace(ranges[variable].back().last, slots[variable]);
  }
}

class SlotMap {
 public:
  SlotMap(const Code& code, Program& program) : program_(program), slots_(code.variable_count()) {
    const Liveness liveness(code);
    const auto ranges = live_ranges(code, liveness);
    program.word_slots = code.fixed_slots;
    assign_slots(code, ranges, false, slots_, program.word_slots);
    assign_slots(code, ranges, true, slots_, program.predicate_slots);
    for (const std::uint32_t variable : liveness.in[0]) {
      if (!code.is_predicate[variable]) program.unset_words.push_back(static_cast<isa::Slot>(slots_[variable]));
    }
    // A called function finds other functions' values in its slots, so none may be left from another block.
    if (code.fixed_slots != 0) {
      program.unset_words.resize(program.word_slots);
      std::iota(program.unset_words.begin(), program.unset_words.end(), 0);
    }
  }

  isa::Slot operator()(Value value) {
    switch (value.kind) {
      case Value::Kind::Register: return static_cast<isa::Slot>(slots_[value.index]);
      case Value::Kind::Predicate: return static_cast<isa::Slot>(2 * slots_[value.index] + (value.negated ? 1 : 0));
      case Value::Kind::Fixed: return static_cast<isa::Slot>(value.index);
      default: break;
    }
    const Constant wanted{.from_bank = !value.is_immediate(), .value = value.index};
    const auto [entry, added] = constants_.try_emplace(wanted, -1 - static_cast<int>(constants_.size()));
    if (added) program_.constants.push_back(wanted);
    return entry->second;
  }

 private:
  Program& program_;
  std::vector<std::uint32_t> slots_;
  std::map<Constant, isa::Slot> constants_;
};

Op make_op(const Instruction& instruction, SlotMap& slot_of) {
  Op op;
  op.form = instruction.form;
  op.modifiers = instruction.modifiers;
  op.effect = instruction.effect();
  op.result_count = instruction.results.size();
  op.guard = slot_of(instruction.guard);
  op.access = instruction.access;
  op.line = instruction.line;
  op.cost = instruction.cost();
  op.setup = instruction.setup;
  for (const Values* values : {&instruction.results, &instruction.sources}) {
    for (const Value value : *values) {
      if (value.is_predicate()) op.predicate_operands |= 1U << op.operand_count;
      op.operands.at(op.operand_count++) = slot_of(value);
    }
  }
  return op;
}

}  // namespace

void emit_program(const Code& code, Program& program) {
  SlotMap slot_of(code, program);
  const std::vector<BlockId> reconvergence = find_reconvergence_points(code);
  std::vector<Pc> starts{0};
  for (const Block& block : code.blocks) starts.push_back(starts.back() + block.size());
  const auto pc_of = [&](BlockId block) { return block == kNoBlock ? kNoPc : starts[block]; };

  for (BlockId block = 0; block < code.blocks.size(); ++block) {
    for (const Instruction& instruction : code.blocks[block]) {
      Op& op = program.ops.emplace_back(make_op(instruction, slot_of));
      op.target = pc_of(instruction.target);
      if (op.effect == isa::Effect::Branch) op.reconverge = pc_of(reconvergence[block]);
    }
  }
  for (const auto& [address, entry] : code.functions) program.functions[address] = starts[entry];
  if (program.word_slots > kMaxSlots || program.predicate_slots > kMaxSlots || program.constants.size() > kMaxSlots) {
    fail(ErrorKind::Limit, "kernel {} needs more than {} registers or constants at once", program.name, kMaxSlots);
  }
}

}  // namespace warpglass::simt::lower
