#include <algorithm>
#include <iterator>
#include <numeric>

#include "simt/compile/ir/liveness.h"
#include "simt/compile/passes/passes.h"

namespace warpglass::simt::lower {

void coalesce_copies(Code& code) {
  auto ranges = live_ranges(code, Liveness(code));
  std::vector<std::uint32_t> merged_into(code.variable_count());
  std::iota(merged_into.begin(), merged_into.end(), 0);
  const auto root = [&](std::uint32_t variable) {
    while (merged_into[variable] != variable) variable = merged_into[variable] = merged_into[merged_into[variable]];
    return variable;
  };
  const auto try_merge = [&](std::uint32_t a, std::uint32_t b) {
    std::vector<Interval> both;
    std::ranges::merge(ranges[a], ranges[b], std::back_inserter(both));
    if (std::ranges::adjacent_find(both, [](Interval x, Interval y) { return y.first <= x.last; }) != both.end())
      return;
    ranges[a] = std::move(both);
    merged_into[b] = a;
  };

  for (const Block& block : code.blocks) {
    for (const Instruction& copy : block) {
      if (!copy.is_move() || !copy.results[0].is_variable() || !copy.sources[0].is_variable()) continue;
      if (!copy.sources[0].negated) try_merge(root(copy.results[0].index), root(copy.sources[0].index));
    }
  }
  const auto rename = [&](Value& value) {
    if (value.is_variable()) value.index = root(value.index);
  };
  for (Block& block : code.blocks) {
    for (Instruction& instruction : block) {
      rename(instruction.guard);
      std::ranges::for_each(instruction.results, rename);
      std::ranges::for_each(instruction.sources, rename);
    }
    std::erase_if(block, [](const Instruction& copy) { return copy.is_move() && copy.results == copy.sources; });
  }
}

}  // namespace warpglass::simt::lower
