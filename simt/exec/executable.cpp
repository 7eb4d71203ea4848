#include "simt/exec/executable.h"

#include <algorithm>
#include <utility>

#include "simt/exec/control_slice.h"
#include "simt/exec/handlers.h"
#include "simt/exec/lockstep/memos.h"

namespace warpglass::simt::exec {
namespace {

using isa::Effect;
using isa::Variant;

isa::Handler handler_for(const Op& op, isa::Simd simd) {
  if (op.access.spill) return count_spill;
  switch (op.effect) {
    case Effect::Load:
    case Effect::Store:
    case Effect::Atomic: return memory_handlers(op)[simd];
    case Effect::Special: return special_register_handlers()[simd];
    default: return service_handler(op).value_or(isa::handler_of(op, simd));
  }
}

bool is_plain(const Step& step) {
  constexpr std::array kControl{Effect::WarpSync, Effect::Clock, Effect::Barrier, Effect::Branch,   Effect::Call,
                                Effect::Return,   Effect::Exit,  Effect::Sleep,   Effect::CopyGroup};
  return !step.commits && std::ranges::find(kControl, step.effect) == kControl.end();
}

/// What a division or a math function expands to is nearly all multiply-adds.
std::optional<Counter> arithmetic_of(const isa::Form& form) {
  using enum Counter;
  const bool wide = form.cost.fp64 != 0;
  if (form.results.empty() || form.results[0] != (wide ? Type::F64 : Type::F32)) return std::nullopt;
  using enum isa::Operator;
  if (form.is_any({Minimum, Maximum, Convert})) return std::nullopt;
  if (form.is_any({Add, Subtract, Negate, Absolute})) return wide ? Fp64Adds : Fp32Adds;
  if (form.op == Multiply) return wide ? Fp64Multiplies : Fp32Multiplies;
  return wide ? Fp64Fmas : Fp32Fmas;
}

bool meets_other_blocks(const Op& op) {
  return op.access.ordered && (op.access.space == Space::Global || op.access.space == Space::Generic);
}

bool meets_own_block(const Op& op) { return op.access.ordered && op.access.space == Space::Shared; }

/// Whether the ops that `meet` are all one kind of integer atomic, whose results nobody uses.
bool atomics_commute(const Program& program, bool (*meet)(const Op&)) {
  constexpr std::array kCommutative{Variant::IntegerAdd, Variant::Toggle, Variant::Idempotent};
  const auto first = std::ranges::find_if(program.ops, meet);
  return std::ranges::all_of(program.ops, [&](const Op& op) {
    return !meet(op) ||
           (op.form == first->form && op.result_count == 0 && std::ranges::count(kCommutative, op.form->variant) != 0);
  });
}

bool shows_order_of_warps(const Op& op) {
  constexpr std::array kTelling{Effect::Clock, Effect::Sleep, Effect::Service,
                                Effect::Fence, Effect::Call,  Effect::Runtime};
  return std::ranges::count(kTelling, op.effect) != 0 || (op.access.ordered && op.effect != Effect::Atomic);
}

bool is_zero(const Program& program, isa::Slot slot) { return slot < 0 && program.constants[-1 - slot] == Constant{}; }

std::unique_ptr<Executable> sliced(const Program& program, Criterion criterion) {
  auto code = std::make_unique<Executable>(program);
  const std::vector<bool> matters = control_slice(program, criterion).ops;
  for (Step& step : code->steps) {
    step.has_value = matters[step.pc];
    if (!step.has_value && !step.accesses_memory()) step.execute = [](const auto&, auto&, LaneMask) {};
  }
  return code;
}

}  // namespace

Executable::Executable(Program lowered) : program(std::move(lowered)) {
  const isa::Simd simd = isa::host_simd();
  std::vector<bool> rejoins(program.ops.size() + 1);
  const bool commute = atomics_commute(program, meets_other_blocks);
  std::optional<Pc> last_poll;
  std::optional<Pc> last_global_poll;
  // Which warps meet at a barrier for some of them depends on the order in which they come, and leave.
  const bool counts_arrivals = std::ranges::any_of(
      program.ops, [&](const Op& op) { return op.effect == Effect::Barrier && !is_zero(program, op.source(1)); });
  for (const Op& op : program.ops) {
    Step step{op, handler_for(op, simd)};
    step.pc = steps.size();
    step.arithmetic = arithmetic_of(*op.form);
    step.spans_warps = op.form->handlers.spans_warps && step.execute == op.form->handlers[simd];
    step.is_syncthreads = op.effect == Effect::Barrier && op.result_count == 0 &&
                          op.form->variant != Variant::ArriveOnly && is_zero(program, op.source(0)) &&
                          is_zero(program, op.source(1));
    if (op.accesses_memory()) step.pattern = memory_steps++;
    if (const auto quicker = repeat_handlers(op)) step.execute_any = std::exchange(step.execute, (*quicker)[simd]);
    (commute ? step.commutes : step.commits) = meets_other_blocks(op);
    step.commits |= op.effect == Effect::Runtime;
    calls_runtime |= op.effect == Effect::Runtime;
    step.held_when_timed = op.effect == Effect::Clock || op.effect == Effect::Sleep ||
                           (counts_arrivals && (op.effect == Effect::Barrier || op.effect == Effect::Exit));
    if (op.access.ordered && op.result_count != 0) last_poll = step.pc;
    if (step.commits && op.accesses_memory() && op.result_count != 0) last_global_poll = step.pc;
    if (op.reconverge != kNoPc) rejoins[op.reconverge] = true;
    commits |= step.commits;
    holds |= step.commits || step.held_when_timed;
    reads_clock |= op.effect == Effect::Clock;
    polls |= op.effect == Effect::Branch && last_poll && op.target <= *last_poll;
    waits_on_other_blocks |= op.effect == Effect::Branch && last_global_poll && op.target <= *last_global_poll;
    for (Pc pc = op.target; op.effect == Effect::Branch && last_global_poll && pc <= *last_global_poll; ++pc)
      steps[pc].polls = steps[pc].commits && steps[pc].result_count != 0;
    steps.push_back(step);
  }
  const bool shared_atomics_commute = atomics_commute(program, meets_own_block);
  suits_lockstep = !program.is_unoptimised && !program.uses_call_stack && !polls &&
                   std::ranges::none_of(program.ops, shows_order_of_warps) && shared_atomics_commute;
  const auto reads_sm = [&](const Op& op) {
    return op.effect == Effect::Special &&
           program.constants[-1 - op.source(0)].value == static_cast<std::uint32_t>(isa::SpecialRegister::SmId);
  };
  depends_on_schedule = holds || !shared_atomics_commute || std::ranges::any_of(program.ops, reads_sm);
  for (Pc pc = steps.size(); pc-- > 0;) {
    const bool last = pc + 1 == steps.size() || rejoins[pc + 1];
    steps[pc].plain_end = !is_plain(steps[pc]) ? pc : last ? pc + 1 : steps[pc + 1].plain_end;
  }
}

std::shared_ptr<Memos> Executable::memos(Dim3 block, unsigned worker) const {
  constexpr std::ptrdiff_t kSizesKept = 8;
  const std::scoped_lock lock(mutex_);
  const auto is_own = [&](const auto& entry) { return entry.first.first == worker; };
  if (!memos_.contains({worker, block}) && std::ranges::count_if(memos_, is_own) == kSizesKept)
    std::erase_if(memos_, is_own);
  std::shared_ptr<Memos>& kept = memos_[{worker, block}];
  if (!kept || kept->is_full()) kept = std::make_shared<Memos>(*this);
  return kept;
}

const Executable& Executable::without_values() const {
  if (!without_values_) without_values_ = sliced(program, Criterion::Counts);
  return *without_values_;
}

const Executable& Executable::without_stores() const {
  if (!without_stores_) without_stores_ = sliced(program, Criterion::CountsWithoutStores);
  return *without_stores_;
}

}  // namespace warpglass::simt::exec
