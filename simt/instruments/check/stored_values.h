#pragma once

#include "simt/exec/warp.h"

namespace warpglass::simt::check {

/// Compares what a store is about to write with what is there.
struct StoredValues {
  const exec::Warp& warp;
  const Op& store;
  const exec::AccessPattern& pattern;
  const std::byte* memory;  ///< The host's copy of the lowest address.

  /// The lanes that store what memory holds already.
  [[nodiscard]] LaneMask unchanged() const;
  /// Whether the lane stores the same as the last store to its address, which may be that of a lower lane.
  [[nodiscard]] bool repeats(unsigned lane) const;
};

}  // namespace warpglass::simt::check
