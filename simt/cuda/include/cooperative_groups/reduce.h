#pragma once
#pragma clang system_header

#include "../wg/hide_macros.h"

#include "scan.h"

namespace cooperative_groups {

template <unsigned Size, class T, class Operation>
__WG_DEVICE T reduce(const __warp_tile<Size>& tile, T value, Operation operation) {
  for (unsigned bit = Size / 2; bit > 0; bit /= 2) value = operation(value, tile.shfl_xor(value, bit));
  return value;
}

template <unsigned Size, class T, class Operation>
__WG_DEVICE T reduce(const __wide_tile<Size>& tile, T value, Operation operation) {
  return tile.__fold_warps(reduce(__warp_tile<32>(), value, operation), Size / 32, operation);
}

template <class T, class Operation>
__WG_DEVICE T reduce(const coalesced_group& group, T value, Operation operation) {
  return group.shfl(inclusive_scan(group, value, operation), group.size() - 1);
}

}  // namespace cooperative_groups

#include "../wg/restore_macros.h"
