#pragma once

#include <cmath>
#include <limits>

namespace warpglass::simt::isa {

/// Out-of-range values saturate. NaN becomes 0, or the top bit alone from a double or into 64 bits.
template <class To, class From>
To to_integer(From whole) {
  constexpr auto kLowest = static_cast<From>(std::numeric_limits<To>::min());
  constexpr From kPastHighest = 2 * static_cast<From>((std::numeric_limits<To>::max() >> 1) + 1);
  constexpr To kOfNan = sizeof(From) == 8 || sizeof(To) == 8 ? static_cast<To>(1ULL << (8 * sizeof(To) - 1)) : To{0};
  const auto within = static_cast<To>((whole >= kLowest) & (whole < kPastHighest) ? whole : 0);
  const To not_high = whole < kLowest ? std::numeric_limits<To>::min() : within;
  const To clamped = whole >= kPastHighest ? std::numeric_limits<To>::max() : not_high;
  return std::isnan(whole) ? kOfNan : clamped;
}

}  // namespace warpglass::simt::isa
