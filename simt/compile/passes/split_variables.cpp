#include <algorithm>
#include <numeric>

#include "simt/compile/passes/passes.h"

namespace warpglass::simt::lower {

void split_variables(Code& code) {
  std::vector<std::uint32_t> overwrites_left(code.variable_count());
  std::vector<std::uint32_t> current(code.variable_count());
  std::iota(current.begin(), current.end(), 0);
  const auto rename = [&](Value& value) {
    if (value.is_variable()) value.index = current[value.index];
  };
  for (Block& block : code.blocks) {
    for (const Instruction& instruction : block) {
      if (instruction.overwrites_results()) instruction.for_each_write([&](Value to) { ++overwrites_left[to.index]; });
    }
    for (Instruction& instruction : block) {
      rename(instruction.guard);
      std::ranges::for_each(instruction.sources, rename);
      for (Value& result : instruction.results) {
        // The block's last value keeps the name by which other blocks know it.
        if (result.is_variable() && instruction.overwrites_results()) {
          current[result.index] = --overwrites_left[result.index] == 0 ? result.index
                                  : result.is_predicate()              ? code.new_predicate().index
                                                                       : code.new_register().index;
        }
        rename(result);
      }
    }
  }
}

}  // namespace warpglass::simt::lower
