// Floating-point min and max.
#pragma once

#include "simt/isa/per_lane.h"

namespace warpglass::simt::isa {

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 8, u64, u32>;

// A NaN loses to a number, and -0 is below +0.
template <class T>
T minimum(T a, T b) {
  const T of_equals = std::bit_cast<T>(std::bit_cast<BitsOf<T>>(a) | std::bit_cast<BitsOf<T>>(b));
  const T lesser = (a < b) | std::isnan(b) ? a : b;
  return a == b ? of_equals : lesser;
}

template <class T>
T maximum(T a, T b) {
  return -minimum(-a, -b);
}

}  // namespace warpglass::simt::isa
