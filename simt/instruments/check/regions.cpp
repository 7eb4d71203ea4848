#include "simt/instruments/check/regions.h"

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

bool prints_at_once(std::span<const Op> ops, std::uint32_t merged_line) {
  const auto first = std::ranges::find_if(ops, [](const Op& op) {
    return op.effect == Effect::Service || op.effect == Effect::Branch || op.effect == Effect::Exit;
  });
  return first != ops.end() && first->effect == Effect::Service && first->line != merged_line;
}

}  // namespace

// The compiler may merge `out[i] = 0; return;` with the kernel's last store, which then has no line of its own.
bool Bypass::is_sequel(Pc store, std::uint32_t line) const {
  return line != merged_line && !std::ranges::binary_search(stores, store);
}

Regions::Regions(const Program& program) : bypass_at_(program.ops.size()) {
  const std::span<const Op> ops = program.ops;
  if (std::ranges::none_of(ops, synchronizes)) return;
  FlowWalker walker(ops);
  for (Pc branch = 0; branch < ops.size(); ++branch) {
    const Pc join = ops[branch].reconverge;
    if (ops[branch].effect != Effect::Branch || ops[branch].guard == 0 || join == kNoPc) continue;
    Bypass bypass{.branch = branch};
    if (!program.is_unoptimised) bypass.merged_line = ops[std::max<Pc>(join, 1) - 1].line;
    std::vector<Pc> meetings;
    walker.any_of(branch, join, [&](Pc pc) {
      if (synchronizes(ops[pc])) meetings.push_back(pc);
      if (ops[pc].effect == Effect::Store || ops[pc].effect == Effect::Atomic) bypass.stores.push_back(pc);
      return false;
    });
    if (meetings.empty()) continue;
    std::ranges::sort(bypass.stores);
    bypass.in_loop = walker.any_of(join, kNoPc, [&](Pc pc) { return pc == branch; });
    bypass.prints = prints_at_once(ops.subspan(join), bypass.merged_line);
    bypass_at_[branch] = std::make_unique<Bypass>(std::move(bypass));
    for (const Pc pc : meetings) bypasses_of_[pc].push_back(bypass_at(branch));
  }
}

std::span<const Bypass* const> Regions::bypasses_of(Pc pc) const {
  const auto found = bypasses_of_.find(pc);
  if (found == bypasses_of_.end()) return {};
  return found->second;
}

}  // namespace warpglass::simt::check
