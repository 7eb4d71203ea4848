#include "simt/check/regions.h"

#include <algorithm>
#include <utility>

namespace warpglass::simt::check {
namespace {

using isa::Effect;

bool synchronizes(const Op& op) { return op.effect == Effect::Barrier || op.effect == Effect::WarpSync; }

/// Follows the flow of control within one function.
class FlowWalker {
 public:
  explicit FlowWalker(std::span<const Op> ops) : ops_(ops), last_walk_(ops.size()) {}

  /// Whether `holds` is true of an op that can be reached from `first` before `end`.
  template <class Predicate>
  bool any_of(Pc first, Pc end, Predicate holds) {
    ++walk_;
    for (std::vector<Pc> open{first}; !open.empty();) {
      const Pc pc = open.back();
      open.pop_back();
      if (pc == end || pc >= ops_.size() || std::exchange(last_walk_[pc], walk_) == walk_) continue;
      if (holds(pc)) return true;
      const Op& op = ops_[pc];
      if (op.effect == Effect::Branch) open.push_back(op.target);
      const bool leaves = op.effect == Effect::Branch || op.effect == Effect::Exit || op.effect == Effect::Return ||
                          op.effect == Effect::Trap;
      if (!leaves || op.guard != 0) open.push_back(pc + 1);
    }
    return false;
  }

 private:
  std::span<const Op> ops_;
  std::vector<std::uint32_t> last_walk_;
  std::uint32_t walk_ = 0;
};

/// Whether there is work to do after the two sides of a branch have met.
bool goes_on_after(Pc branch, std::span<const Op> ops, FlowWalker& walker) {
  const Pc join = ops[branch].reconverge;
  return walker.any_of(join, kNoPc, [&](Pc pc) {
    const Op& op = ops[pc];
    const bool shows = op.effect == Effect::Atomic || op.effect == Effect::Service ||
                       (op.effect == Effect::Store && op.access.space != Space::Local);
    // The compiler merges `out[i] = 0; return;` with the kernel's last store. What it merges has no line of its own.
    const bool is_merged = join != 0 && op.line == ops[join - 1].line;
    return pc == branch || synchronizes(op) || (shows && !is_merged);
  });
}

}  // namespace

Regions::Regions(const Program& program) : is_bypass_(program.ops.size()) {
  const std::vector<Op>& ops = program.ops;
  if (std::ranges::none_of(ops, synchronizes)) return;
  FlowWalker walker(ops);
  for (Pc branch = 0; branch < ops.size(); ++branch) {
    if (ops[branch].effect != Effect::Branch || ops[branch].guard == 0 || ops[branch].reconverge == kNoPc) continue;
    std::vector<Pc> inside;
    walker.any_of(branch, ops[branch].reconverge, [&](Pc pc) {
      if (synchronizes(ops[pc])) inside.push_back(pc);
      return false;
    });
    if (inside.empty() || !goes_on_after(branch, ops, walker)) continue;
    is_bypass_[branch] = true;
    for (const Pc pc : inside) bypasses_[pc].push_back(branch);
  }
}

std::span<const Pc> Regions::bypasses_of(Pc pc) const {
  const auto found = bypasses_.find(pc);
  return found == bypasses_.end() ? std::span<const Pc>() : found->second;
}

}  // namespace warpglass::simt::check
