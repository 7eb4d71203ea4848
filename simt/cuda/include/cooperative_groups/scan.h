#pragma once
#pragma clang system_header

#include "../wg/hide_macros.h"

#include "../cooperative_groups.h"

namespace cooperative_groups {

#define __WG_GROUP_OPERATION(name, expression)                      \
  template <class T>                                                \
  struct name {                                                     \
    __WG_MEMBER T operator()(T a, T b) const { return expression; } \
  };
__WG_GROUP_OPERATION(plus, a + b)
__WG_GROUP_OPERATION(less, b < a ? b : a)
__WG_GROUP_OPERATION(greater, a < b ? b : a)
__WG_GROUP_OPERATION(bit_and, a& b)
__WG_GROUP_OPERATION(bit_or, a | b)
__WG_GROUP_OPERATION(bit_xor, a ^ b)

template <class Group, class T, class Operation = plus<T>, class = decltype(&Group::__mask)>
__WG_DEVICE T inclusive_scan(const Group& group, T value, Operation operation = {}) {
  for (unsigned distance = 1; distance < group.size(); distance *= 2) {
    const T earlier = group.shfl_up(value, distance);
    if (group.thread_rank() >= distance) value = operation(earlier, value);
  }
  return value;
}

template <class Group, class T, class Operation = plus<T>, class = decltype(&Group::__mask)>
__WG_DEVICE T exclusive_scan(const Group& group, T value, Operation operation = {}) {
  const T earlier = group.shfl_up(inclusive_scan(group, value, operation), 1);
  return group.thread_rank() == 0 ? T() : earlier;
}

template <unsigned Size, class T, class Operation = plus<T>>
__WG_DEVICE T inclusive_scan(const __wide_tile<Size>& tile, T value, Operation operation = {}) {
  const T in_warp = inclusive_scan(__warp_tile<32>(), value, operation);
  const T before = tile.__fold_warps(in_warp, tile.thread_rank() / 32, operation);
  return tile.thread_rank() < 32 ? in_warp : operation(before, in_warp);
}

template <unsigned Size, class T, class Operation = plus<T>>
__WG_DEVICE T exclusive_scan(const __wide_tile<Size>& tile, T value, Operation operation = {}) {
  const T in_warp = inclusive_scan(__warp_tile<32>(), value, operation);
  const T before = tile.__fold_warps(in_warp, tile.thread_rank() / 32, operation);
  const T earlier = __warp_tile<32>::shfl_up(tile.thread_rank() < 32 ? in_warp : operation(before, in_warp), 1);
  return tile.thread_rank() == 0 ? T() : tile.thread_rank() % 32 == 0 ? before : earlier;
}

}  // namespace cooperative_groups

#include "../wg/restore_macros.h"
