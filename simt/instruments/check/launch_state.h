#pragma once

#include <string>
#include <vector>

#include "simt/instruments/check/checker.h"
#include "simt/instruments/check/findings.h"
#include "simt/instruments/check/regions.h"
#include "simt/instruments/check/shadow.h"
#include "simt/instruments/check/shape.h"
#include "simt/instruments/check/sites.h"
#include "simt/instruments/check/written_memory.h"

namespace warpglass::simt::check {

/// What the checkers of all the blocks of a launch share.
struct LaunchState {
  const Program& program;
  const Sites& sites;
  const Regions& regions;
  const DeviceMemory& memory;
  WrittenMemory& written;
  GlobalShadow global;
  CellPool& shared_cells;
  Findings findings;
  Releases releases;
  std::vector<KnownShapes> shapes;            ///< By pc.
  std::optional<std::pair<Pc, Pc>> lockstep;  ///< The first race of code that counts on it, into which the rest fold.
  bool may_store_unwritten = false;  ///< A register or local variable may hold kUnwrittenWord because nothing set it.
  Replay replay = Replay::None;

  /// "global memory, 8 bytes into a 64-byte allocation at 0x...". A shared address is an offset in the block's memory.
  [[nodiscard]] std::string describe(bool in_shared, std::uint64_t address) const;
};

}  // namespace warpglass::simt::check
