#include "simt/exec/pointer_origins.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace warpglass::simt::exec {
namespace {

/// A forward analysis that follows the high word of each pointer parameter through moves and sums.
class OriginFinder {
 public:
  OriginFinder(const Program& program, std::span<const std::uint32_t> bank, const MemoryPool& pool)
      : program_(program), of_bank_(bank.size()), origins_(program.ops.size()) {
    for (std::uint32_t high = 1; high < bank.size(); high += 2) {
      const DeviceAddress pointer = std::uint64_t{bank[high]} << 32 | bank[high - 1];
      const Allocation* tensor = pool.find(pointer);
      const bool is_between = tensor != nullptr && tensor->address == pointer && pool.find(pointer - 1) != nullptr;
      of_bank_[high] = {.tensor = tensor, .may_be_end = is_between ? high : 0};
    }
  }

  std::vector<const Allocation*> run() {
    follow();
    if (ends_.empty()) return origins_;
    for (const std::uint32_t end : ends_) of_bank_[end] = {.is_mixed = true};
    follow();
    return origins_;
  }

 private:
  /// By default, a word that comes of no pointer parameter.
  struct Origin {
    const Allocation* tensor = nullptr;
    bool is_mixed = false;  ///< It may come of several, or of one and of none.
    isa::Slot guard = 0;    ///< For lanes outside this, it is mixed.
    /// The parameter's place in the bank, if it points to where one tensor ends and `tensor` starts.
    std::uint32_t may_be_end = 0;

    bool operator==(const Origin&) const = default;
  };
  using Words = std::map<isa::Slot, Origin>;  // Without those that have the default.

  static Origin either(Origin one, Origin other) { return one == other ? one : Origin{.is_mixed = true}; }
  static Origin held_in(const Words& words, isa::Slot slot) {
    const auto found = words.find(slot);
    return found != words.end() ? found->second : Origin{};
  }

  [[nodiscard]] Origin of_source(const Op& op, unsigned index) const {
    if (op.is_predicate(op.result_count + index)) return {};
    const isa::Slot slot = op.source(index);
    if (slot < 0) {
      const Constant& constant = program_.constants[-1 - slot];
      return constant.from_bank ? of_bank_[constant.value] : Origin{};
    }
    const Origin origin = held_in(words_, slot);
    if (origin.guard != 0 && origin.guard != op.guard) return {.is_mixed = true};
    return {.tensor = origin.tensor, .is_mixed = origin.is_mixed, .may_be_end = origin.may_be_end};
  }

  /// A pointer that is compared with one into the tensor before it, or subtracted, may well be the end of that one.
  void note_ends(const Op& op) {
    if (op.effect != isa::Effect::None || op.form->op == isa::Operator::Select) return;
    const unsigned sources = op.operand_count - op.result_count;
    for (unsigned index = 0; index < sources; ++index) {
      const Origin end = of_source(op, index);
      for (unsigned other = 0; other < sources && end.may_be_end != 0; ++other) {
        const Allocation* before = of_source(op, other).tensor;
        if (before != nullptr && before->address + before->bytes == end.tensor->address) ends_.insert(end.may_be_end);
      }
    }
  }

  /// Of the op's last word.
  [[nodiscard]] Origin of_result(const Op& op) const {
    using enum isa::Operator;
    if (op.effect != isa::Effect::None) return {};
    const unsigned sources = op.operand_count - op.result_count;
    if (op.form->op == Select)
      return either(of_source(op, op.result_count - 1), of_source(op, 2 * op.result_count - 1));
    if (!op.form->is_any({Move, Add, Subtract, MultiplyAdd, ShiftAdd, WithCarry})) return {};
    Origin sum;
    for (unsigned index = 0; index < sources; ++index) {
      const Origin term = of_source(op, index);
      if (term == Origin{}) continue;
      const bool is_factor = op.form->is_any({MultiplyAdd, ShiftAdd}) && index + 1 != sources;
      const bool is_subtracted = op.form->op == Subtract && index >= op.result_count;
      if (sum != Origin{} || is_factor || is_subtracted) return {.is_mixed = true};
      sum = term;
    }
    return sum;
  }

  void write(const Op& op, isa::Slot slot, Origin origin) {
    if (op.guard != 0 && origin != held_in(words_, slot)) origin.guard = op.guard;
    if (origin == Origin{}) {
      words_.erase(slot);
    } else {
      words_[slot] = origin;
    }
  }

  /// Lets the present state flow into that at the target of a branch. Returns whether that changes.
  bool flow_into(Pc target) {
    const auto [entry, is_new] = at_targets_.try_emplace(target, words_);
    if (is_new) return true;
    Words joined;
    for (const Words* side : {&words_, &entry->second}) {
      for (const auto& [slot, origin] : *side)
        joined[slot] = either(held_in(words_, slot), held_in(entry->second, slot));
    }
    return std::exchange(entry->second, joined) != joined;
  }

  void visit(Pc pc) {
    if (at_targets_.contains(pc)) {
      if (std::exchange(is_reached_, true)) flow_into(pc);
      words_ = at_targets_.at(pc);
    }
    const Op& op = program_.ops[pc];
    if (!is_reached_ || op.access.spill) return;
    if (op.accesses_memory() && !has_32_bit_addresses(op.access.space)) origins_[pc] = of_source(op, 1).tensor;
    if (op.effect == isa::Effect::Branch) changed_ |= flow_into(op.target) && op.target <= pc;
    if (op.effect == isa::Effect::Branch || op.effect == isa::Effect::Exit) is_reached_ = op.guard != 0;
    note_ends(op);

    const Origin last = op.result_count != 0 ? of_result(op) : Origin{};
    for (unsigned index = 0; index < op.result_count; ++index) {
      if (!op.is_predicate(index)) {
        write(op, op.operands[index], index + 1 == op.result_count ? last : Origin{});
        continue;
      }
      for (auto& [slot, origin] : words_) {
        if (origin.guard != 0 && origin.guard >> 1 == op.operands[index] >> 1) origin = {.is_mixed = true};
      }
    }
  }

  void follow() {
    at_targets_.clear();
    for (changed_ = true; std::exchange(changed_, false);) {
      words_.clear();
      is_reached_ = true;
      for (Pc pc = 0; pc < program_.ops.size(); ++pc) visit(pc);
    }
  }

  const Program& program_;
  std::vector<Origin> of_bank_;
  std::set<std::uint32_t> ends_;  // Places in the bank.
  std::vector<const Allocation*> origins_;
  Words words_;
  std::map<Pc, Words> at_targets_;
  bool is_reached_ = true;
  bool changed_ = false;
};

}  // namespace

std::vector<const Allocation*> pointer_origins(const Program& program, std::span<const std::uint32_t> bank,
                                               const MemoryPool& pool) {
  const bool calls = std::ranges::any_of(program.ops, [](const Op& op) { return op.effect == isa::Effect::Call; });
  return calls ? std::vector<const Allocation*>(program.ops.size()) : OriginFinder(program, bank, pool).run();
}

}  // namespace warpglass::simt::exec
