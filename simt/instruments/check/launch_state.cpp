#include "simt/instruments/check/launch_state.h"

#include <fmt/core.h>

#include <algorithm>

namespace warpglass::simt::check {

std::string LaunchState::describe(bool in_shared, std::uint64_t address) const {
  if (!in_shared) return "global memory, " + memory.describe(address);
  const SharedVariable& variable =
      *std::prev(std::ranges::upper_bound(program.shared_variables, address, {}, &SharedVariable::offset));
  const auto offset = static_cast<std::int64_t>(address - variable.offset);
  if (!variable.shape.extents.empty())
    return fmt::format("shared memory, {}{}", variable.name, variable.shape.subscripts(offset));
  if (offset == 0 && !variable.dynamic) return "shared memory, " + variable.name;
  return fmt::format("shared memory, {} bytes into {}", offset,
                     variable.dynamic ? "the dynamic array " + variable.name : variable.name);
}

}  // namespace warpglass::simt::check
