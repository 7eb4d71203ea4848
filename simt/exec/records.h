// What a warp did, as the timing model consumes it. It holds no values.
#pragma once

#include <cstdint>
#include <vector>

#include "simt/exec/access_pattern.h"
#include "simt/lower/program.h"

namespace warpglass::simt::exec {

/// Consecutive ops.
struct Stretch {
  Pc first = 0;
  Pc end = 0;
};

/// An access by at least one lane. A generic one may give a record for each space.
struct AccessRecord {
  std::uint32_t stretch = 0;
  Pc pc = 0;
  Space space{};
  std::uint8_t wavefronts = 0;  ///< Passes through the banks of shared memory or L1.
  std::uint8_t repeats = 0;     ///< For an atomic, the most lanes on one word.
  std::uint8_t lines = 0;       ///< How many entries of Records::lines are its own.
};

struct Records {
  std::vector<Stretch> stretches;
  std::vector<AccessRecord> accesses;
  std::vector<LineAccess> lines;  ///< Those of local memory are counted from the warp's own first line.

  void clear() {
    stretches.clear();
    accesses.clear();
    lines.clear();
  }
};

}  // namespace warpglass::simt::exec
