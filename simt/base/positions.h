// Blocks of a grid, and threads of a block, are counted through all dimensions, x first.
#pragma once

#include <cstdint>

#include "warpglass/simt_types.h"

namespace warpglass::simt {

inline std::uint64_t index_in(Dim3 size, Dim3 position) {
  return position.x + size.x * (position.y + std::uint64_t{size.y} * position.z);
}

inline Dim3 position_in(Dim3 size, std::uint64_t index) {
  return {static_cast<std::uint32_t>(index % size.x), static_cast<std::uint32_t>(index / size.x % size.y),
          static_cast<std::uint32_t>(index / size.x / size.y)};
}

}  // namespace warpglass::simt
