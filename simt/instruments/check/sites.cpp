#include "simt/instruments/check/sites.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <ranges>
#include <set>
#include <span>

namespace warpglass::simt::check {
namespace {

using isa::Effect;

// The idioms below are recognised within this many ops of the access.
constexpr std::size_t kNearby = 64;

/// `ops` starts with the load. With `or_guard`, a branch that has become a guard counts too.
bool decides_branch(std::span<const Op> ops, bool or_guard = false) {
  using Register = std::pair<bool, int>;  // Whether it is a predicate, and its index.
  std::set<Register> dependent;
  for (const Op& op : ops) {
    if (op.effect == Effect::Branch || op.effect == Effect::Exit) return dependent.contains({true, op.guard >> 1});
    if (or_guard && dependent.contains({true, op.guard >> 1})) return true;
    if (op.effect == Effect::Store || op.effect == Effect::Barrier) return false;
    const auto operand = [&](unsigned index) {
      return Register(op.is_predicate(index), op.operands[index] >> (op.is_predicate(index) ? 1 : 0));
    };
    bool depends = &op == ops.data();
    for (unsigned index = op.result_count; index < op.operand_count; ++index)
      depends |= dependent.contains(operand(index));
    for (unsigned index = 0; index < op.result_count; ++index) {
      dependent.erase(operand(index));
      if (depends) dependent.insert(operand(index));
    }
  }
  return false;
}

/// `ops` starts with the load.
std::uint8_t computed_words(std::span<const Op> ops) {
  std::uint8_t words = 0;
  for (unsigned word = 0; word < ops[0].result_count; ++word) {
    const auto holds = [&](const Op& op, unsigned first, unsigned end) {
      for (unsigned index = first; index < end; ++index) {
        if (!op.is_predicate(index) && op.operands[index] == ops[0].operands[word]) return true;
      }
      return false;
    };
    for (const Op& op : ops.subspan(1)) {
      if (op.effect != Effect::Store && !only_moves_bits(op) && holds(op, op.result_count, op.operand_count))
        words |= 1U << word;
      if (holds(op, 0, op.result_count)) break;
    }
  }
  return words;
}

bool reaches_atomic(std::span<const Op> ops) {
  const auto first = std::ranges::find_if(
      ops, [](const Op& op) { return op.effect == Effect::Atomic || op.effect == Effect::Barrier; });
  return first != ops.end() && first->effect == Effect::Atomic;
}

bool sets_word(const Op& op, isa::Slot slot) {
  return std::ranges::count(std::span(op.operands).first(op.result_count), slot) != 0 && !op.is_predicate(0);
}

/// The last of these ops to set the slot, if any does.
const Op* setter_of(std::span<const Op> ops, isa::Slot slot) {
  for (const Op& op : std::views::reverse(ops)) {
    if (sets_word(op, slot)) return &op;
  }
  return nullptr;
}

bool is_choice(const Op* op) {
  using enum isa::Operator;
  return op != nullptr && op->form->is_any({Minimum, Maximum, Select});
}

std::uint8_t copied_words(std::span<const Op> before, const Op& store) {
  std::uint8_t words = 0;
  for (unsigned word = 0; word < store.access.bytes / kWordBytes; ++word) {
    const Op* setter = setter_of(before, store.source(2 + word));
    if (setter == nullptr || setter->effect == Effect::Load || only_moves_bits(*setter)) words |= 1U << word;
  }
  return words;
}

Site site_of(std::span<const Op> ops, Pc pc) {
  using enum isa::Variant;
  const Op& op = ops[pc];
  const isa::Variant variant = op.form->variant;
  const auto before = ops.first(pc).last(std::min<std::size_t>(pc, kNearby));
  const auto onward = ops.subspan(pc, std::min(ops.size() - pc, kNearby));
  Site site{.shift = static_cast<std::uint8_t>(std::countr_zero(op.access.bytes)),
            .is_plain = !op.access.ordered,
            .is_volatile = op.access.is_volatile,
            .by_warp = op.access.by_warp,
            .is_mbarrier = variant == PhaseRead || variant == PhaseArrival || variant == CopyArrival};
  if (op.effect == Effect::Load) {
    site.action = Action::Read;
    site.computed_words = computed_words(onward);
    site.polls = site.is_volatile && decides_branch(onward);
    site.precedes_atomic = site.is_plain && reaches_atomic(onward);
  } else if (site.is_plain || site.is_volatile) {
    site.action = Action::Write;
    site.is_async = variant == Asynchronous;
    site.may_keep = is_choice(setter_of(before, op.source(2)));
    site.copied_words = copied_words(before, op);
  } else {
    site.action = Action::Atomic;
    site.compares = variant == CompareAndSwap;
    site.exchanges = variant == Exchange;
    site.accumulates = variant == IntegerAdd || variant == FloatAdd || variant == WrappingCount || variant == Toggle;
    site.is_tested = decides_branch(onward, true);
  }
  return site;
}

/// The load of the address that this store writes, if there is one nearby.
std::optional<Pc> load_before(const Program& program, Pc store) {
  const std::span<const Op> ops = program.ops;
  const Op& to = ops[store];
  // A tile language's kernel loads all its inputs first, and stores at its end.
  const std::size_t reach = program.required_block ? ops.size() : kNearby;
  for (Pc back = 1; back <= store && back < reach; ++back) {
    const Pc pc = store - back;
    const Op& op = ops[pc];
    if (op.effect == Effect::Load && op.access.offset == to.access.offset && op.source(0) == to.source(0)) return pc;
    if (sets_word(op, to.source(0))) break;
  }
  return std::nullopt;
}

}  // namespace

bool only_moves_bits(const Op& op) {
  using enum isa::Operator;
  return op.form->is_any({Move, Extend, ShiftLeft, ShiftRight, And, Or, Permute, ExtractField, InsertField});
}

Sites::Sites(const Program& program)
    : by_pc(program.ops.size()), may_store_unset(program.local_bytes != 0 || !program.unset_words.empty()) {
  bool fences = false;
  bool swaps = false;
  for (Pc pc = 0; pc < by_pc.size(); ++pc) {
    const Op& op = program.ops[pc];
    if (op.accesses_memory()) by_pc[pc] = site_of(program.ops, pc);
    if (const auto load = op.effect == Effect::Store ? load_before(program, pc) : std::nullopt)
      by_pc[pc].update = by_pc[*load].update = pc;
    for (Pc inner = op.target; op.effect == Effect::Branch && inner <= pc; ++inner) by_pc[inner].in_loop = true;
    fences |= op.effect == Effect::Fence || op.access.releases;
    swaps |= by_pc[pc].compares || by_pc[pc].exchanges;
    signals |= fences || by_pc[pc].exchanges;
    has_volatile |= op.access.ordered && op.effect != Effect::Atomic;
    copies |= by_pc[pc].is_async;
    has_mbarriers |= by_pc[pc].is_mbarrier;
    calls_runtime |= op.effect == Effect::Runtime;
    const auto narrow = [&](Space space, unsigned& shift) {
      if (op.access.space == space || op.access.space == Space::Generic)
        shift = std::min<unsigned>(shift, by_pc[pc].shift);
    };
    if (by_pc[pc].action != Action::Read) {
      narrow(Space::Shared, shared_granule_shift);
      narrow(Space::Global, global_granule_shift);
    }
  }
  for (Pc pc = 0; pc < by_pc.size() && fences && swaps; ++pc) {
    Site& site = by_pc[pc];
    site.may_unlock = site.action == Action::Write && site.is_plain && program.ops[pc].source(2) < 0;
  }
}

}  // namespace warpglass::simt::check
