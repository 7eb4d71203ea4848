#pragma once

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "simt/arch/counters.h"

namespace warpglass::simt::estimate {

/// Adds `factor` times the counters of these kinds.
inline void add_scaled(Counters& to, const Counters& from, double factor, std::initializer_list<CounterKind> kinds) {
  for (std::size_t index = 0; index < to.values.size(); ++index) {
    if (std::ranges::count(kinds, kind_of(static_cast<Counter>(index))) == 0) continue;
    const std::uint64_t count = from.values[index];
    to.values[index] += factor == 1 ? count : std::llround(factor * static_cast<double>(count));
  }
}

}  // namespace warpglass::simt::estimate
