#include "simt/exec/control_slice.h"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
#include <map>
#include <optional>
#include <set>
#include <utility>

namespace warpglass::simt::exec {
namespace {

using isa::Effect;

/// A backward analysis like that of live registers, in which only the ops that matter keep their sources alive.
class Slicer {
 public:
  Slicer(const Program& program, Criterion criterion)
      : program_(program),
        criterion_(criterion),
        slice_{std::vector<bool>(program.ops.size()), std::vector<bool>(program.constants.size())},
        live_(none()) {
    for (const Op& op : program.ops) {
      if (op.effect == Effect::Branch) live_at_.try_emplace(op.target, none());
    }
  }

  Slice run() {
    for (changed_ = true; changed_;) {
      changed_ = false;
      leave_guards();
      live_.reset();
      for (Pc pc = program_.ops.size(); pc-- > 0;) visit(pc);
    }
    return slice_;
  }

 private:
  using Registers = boost::dynamic_bitset<>;  // Words, then predicates.

  [[nodiscard]] Registers none() const { return Registers(program_.word_slots + program_.predicate_slots); }
  [[nodiscard]] std::size_t bit_of(isa::Slot slot, bool is_predicate) const {
    return is_predicate ? program_.word_slots + (slot >> 1) : slot;
  }

  void use(const Op& op, unsigned first, unsigned end) {
    for (unsigned index = first; index < end; ++index) {
      if (op.operands[index] < 0) {
        slice_.constants[-1 - op.operands[index]] = true;
        continue;
      }
      const std::size_t bit = bit_of(op.operands[index], op.is_predicate(index));
      live_under(op.guard).set(bit);
    }
  }

  Registers& live_under(isa::Slot guard) {
    if (guard == 0) return live_;
    const auto found = live_under_guards_.find(guard);
    return found != live_under_guards_.end() ? found->second : live_under_guards_[guard] = none();
  }

  /// Whether a load that matters may read what is stored in this space.
  [[nodiscard]] bool is_read(Space space) const {
    if (criterion_ > Criterion::CountsWithoutStores) return false;
    if (criterion_ != Criterion::Counts && space == Space::Global) return false;
    return read_.contains(space) || read_.contains(Space::Generic) || (space == Space::Generic && !read_.empty());
  }

  void visit(Pc pc) {
    const Op& op = program_.ops[pc];
    if (op.effect == Effect::Branch || op.effect == Effect::Exit) leave_guards();
    for (unsigned index = 0; index < op.result_count; ++index) {
      if (op.is_predicate(index)) leave_guards(op.operands[index] >> 1);
    }
    if (op.guard == 0 && (op.effect == Effect::Branch || op.effect == Effect::Exit)) live_.reset();
    if (op.effect == Effect::Branch) live_ |= live_at_[op.target];

    if (criterion_ <= Criterion::CountsWithoutStores) live_.set(bit_of(op.guard, true));
    const bool stores = op.effect == Effect::Store || op.effect == Effect::Atomic;
    const bool computes = op.effect == Effect::None || op.effect == Effect::WarpSync || op.effect == Effect::Service;
    bool matters = op.accesses_memory() ? stores && is_read(op.access.space) : !computes;
    for (unsigned index = 0; index < op.result_count; ++index) {
      const std::size_t bit = bit_of(op.operands[index], op.is_predicate(index));
      matters |= live_[bit];
      if (!op.access.spill && op.guard == 0) live_.reset(bit);
      for (auto& [guard, live] : live_under_guards_) {
        matters |= live[bit];
        if (!op.access.spill && (op.guard == 0 || op.guard == guard)) live.reset(bit);
      }
    }
    if (criterion_ == Criterion::StoreTargets && op.accesses_memory()) matters = false;
    slice_.ops[pc] = matters;
    if (matters) use(op, op.result_count, op.operand_count);
    const bool may_be_global = op.access.space == Space::Global || op.access.space == Space::Generic;
    if (op.accesses_memory() && (criterion_ != Criterion::StoreTargets || (stores && may_be_global)))
      use(op, op.result_count, std::min<unsigned>(op.result_count + 2, op.operand_count));
    if (op.effect == Effect::WarpSync) use(op, op.operand_count - 1, op.operand_count);
    const bool never_written = op.access.read_only || op.access.space == Space::Param ||
                               op.access.space == Space::Const ||
                               (criterion_ != Criterion::Counts && op.access.space == Space::Global);
    if (matters && op.accesses_memory() && op.result_count != 0 && !never_written)
      changed_ |= read_.insert(op.access.space).second;

    const auto target = live_at_.find(pc);
    if (target == live_at_.end()) return;
    leave_guards();
    changed_ |= std::exchange(target->second, live_) != live_;
  }

  /// Those of one predicate, or all.
  void leave_guards(std::optional<int> predicate = std::nullopt) {
    std::erase_if(live_under_guards_, [&](const auto& entry) {
      const bool leaves = !predicate || entry.first >> 1 == *predicate;
      if (leaves) live_ |= entry.second;
      return leaves;
    });
  }

  const Program& program_;
  Criterion criterion_;
  Slice slice_;
  Registers live_;
  // While a guard keeps its value, a result under it replaces the value that later ops under it read.
  std::map<isa::Slot, Registers> live_under_guards_;
  std::map<Pc, Registers> live_at_;  // The targets of branches.
  std::set<Space> read_;
  bool changed_ = false;
};

}  // namespace

Slice control_slice(const Program& program, Criterion criterion) {
  const bool calls = std::ranges::any_of(program.ops, [](const Op& op) { return op.effect == Effect::Call; });
  if (calls) return {std::vector(program.ops.size(), true), std::vector(program.constants.size(), true)};
  return Slicer(program, criterion).run();
}

}  // namespace warpglass::simt::exec
