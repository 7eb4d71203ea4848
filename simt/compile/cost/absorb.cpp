#include "simt/compile/cost/absorb.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "simt/compile/ir/liveness.h"
#include "simt/compile/passes/passes.h"

namespace warpglass::simt::lower {
namespace {

constexpr std::size_t kMostWaiting = 32;

bool shares_variable(const Values& written, const Instruction& other) {
  bool shares = false;
  const auto check = [&](Value value) {
    shares |= std::ranges::any_of(written, [&](Value one) { return one.is_variable() && one.index == value.index; });
  };
  other.for_each_read(check);
  other.for_each_write(check);
  return shares;
}

/// Takes those that must come before the last of `bundle` out of `waiting`, and puts them before it.
void take_leaders(Block& waiting, Block& bundle, bool all) {
  for (std::size_t position = waiting.size(); position-- > 0;) {
    const Instruction& part = waiting[position];
    const auto follows = [&](const Instruction& later) { return depend(part, later); };
    if (!all && std::ranges::none_of(bundle, follows)) continue;
    bundle.insert(bundle.begin(), part);
    waiting.erase(waiting.begin() + static_cast<std::ptrdiff_t>(position));
  }
}

/// One machine instruction can wait for only so many registers. The parts that are too many cost their own.
void keep_within_reach(Block& bundle) {
  std::set<std::uint32_t> awaited;
  const auto await = [&](Value value) { awaited.insert(value.index); };
  bundle.back().for_each_write(await);
  for (auto part = bundle.rbegin(); part != bundle.rend(); ++part) {
    part->for_each_read(await);
    if (part->absorbed() && (awaited.size() > isa::Operation::kMaxOperands || !can_absorb(bundle.back()))) {
      part->own_cost.reset();
    }
  }
}

/// Moves what was marked down to the first instruction that it cannot pass.
void gather_bundles(Block& block) {
  const auto is_whole = [](const Instruction& one) { return !one.absorbed() && can_absorb(one); };
  const auto end_of_wholes = std::find_if(block.rbegin(), block.rend(), is_whole).base();
  Block gathered;
  Block waiting;
  for (auto instruction = block.begin(); instruction != block.end(); ++instruction) {
    const auto is_fixed = [](Value value) { return value.kind == Value::Kind::Fixed; };
    if (instruction >= end_of_wholes || std::ranges::any_of(instruction->sources, is_fixed))
      instruction->own_cost.reset();
    if (instruction->absorbed()) {
      waiting.push_back(std::move(*instruction));
      continue;
    }
    Block bundle{std::move(*instruction)};
    take_leaders(waiting, bundle, instruction + 1 == end_of_wholes || waiting.size() > kMostWaiting);
    if (bundle.size() > 1) keep_within_reach(bundle);
    std::ranges::move(bundle, std::back_inserter(gathered));
  }
  block = std::move(gathered);
}

std::vector<std::uint32_t> live_in_loop(const Code& code, BlockId block, const Liveness& liveness,
                                        const std::vector<unsigned>& depths) {
  std::vector<std::uint32_t> live;
  for (const BlockId next : code.successors(block)) {
    if (depths[next] >= depths[block]) live.insert(live.end(), liveness.in[next].begin(), liveness.in[next].end());
  }
  std::ranges::sort(live);
  return live;
}

}  // namespace

bool depend(const Instruction& a, const Instruction& b) {
  return shares_variable(a.results, b) || shares_variable(b.results, a);
}

void absorb_operands(Code& code) {
  std::vector<Uses> uses(code.variable_count());
  for (const Block& block : code.blocks) {
    for (const Instruction& instruction : block) {
      instruction.for_each_read([&](Value read) { ++uses[read.index].reads; });
      instruction.for_each_write([&](Value written) { ++uses[written.index].writes; });
    }
  }
  const Liveness liveness(code);
  const std::vector<unsigned> depths = loop_depths(code);
  for (BlockId id = 0; id < code.blocks.size(); ++id) {
    if (depths[id] != 0) absorb_copies(code.blocks[id], live_in_loop(code, id, liveness, depths), uses);
    absorb_addresses(code.blocks[id], depths[id] != 0, uses);
    absorb_parts(code.blocks[id], uses);
    gather_bundles(code.blocks[id]);
  }
}

}  // namespace warpglass::simt::lower
