#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "simt/exec/functional.h"

namespace warpglass::simt::estimate {

/// 0 if `all` is.
inline double ratio_of(std::uint64_t some, std::uint64_t all) {
  return all == 0 ? 0 : static_cast<double>(some) / static_cast<double>(all);
}

inline std::uint64_t scaled(std::uint64_t count, double factor) {
  return std::llround(static_cast<double>(count) * factor);
}

/// Those that the warps ask of L1.
inline std::uint64_t sectors_of(const Counters& counters) {
  using enum Counter;
  return counters[GlobalLoadSectors] + counters[GlobalStoreSectors] + counters[GlobalAtomicSectors] +
         counters[LocalLoadSectors] + counters[LocalStoreSectors];
}

/// What executing or timing a launch costs the host grows with this.
inline std::uint64_t all_work_of(const Counters& counters) {
  return counters[Counter::Instructions] + sectors_of(counters);
}

/// Gives counts that were only executed the timing of a sample, each figure scaled by what it grows with.
inline void take_timing(Counters& executed, const Counters& sample) {
  const double by_instructions = ratio_of(executed[Counter::Instructions], sample[Counter::Instructions]);
  const double by_sectors = ratio_of(sectors_of(executed), sectors_of(sample));
  for (std::size_t index = 0; index < executed.values.size(); ++index) {
    const CounterKind kind = kind_of(static_cast<Counter>(index));
    if (kind == CounterKind::Executed) continue;
    const double factor = kind == CounterKind::Duration ? 1
                          : kind == CounterKind::Memory ? by_sectors
                                                        : by_instructions;
    executed.values[index] = scaled(sample.values[index], factor);
  }
  executed[Counter::StallSelected] = executed[Counter::Instructions];
}

/// Likewise for a launch and each of its lines.
inline void take_timing(exec::Measurement& executed, const exec::Measurement& sample) {
  take_timing(executed.launch, sample.launch);
  for (std::size_t line = 0; line < executed.lines.size(); ++line)
    take_timing(executed.lines[line], sample.lines[line]);
  executed.timing = Timing::Estimated;
}

/// After the lines have changed.
inline void add_up_again(exec::Measurement& measured) {
  std::fill_n(measured.launch.values.begin(), static_cast<std::size_t>(kFirstLaunchCounter), 0);
  measured.add_up_lines();
}

}  // namespace warpglass::simt::estimate
