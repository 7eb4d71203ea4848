#pragma once

#include <cstdint>
#include <vector>

#include "simt/core/units.h"
#include "simt/devices/spec.h"

namespace warpglass::simt::timing {

/// Sends consecutive lines to consecutive places, and scatters strides, as the hardware's address hashes do.
inline std::uint32_t spread(std::uint64_t line, std::uint32_t places) {
  const std::uint64_t turn = line / places;
  const std::uint64_t scrambled = (turn ^ turn >> 15) * 0x9E3779B97F4A7C15;
  const std::uint64_t place = line % places + ((scrambled >> 32) * places >> 32);
  return place < places ? place : place - places;
}

/// The tags of a sectored, set-associative cache. It holds no data.
class Cache {
 public:
  struct Line {
    Cycles filled_at = 0;      ///< When the sectors in `filling` arrive.
    std::uint8_t present = 0;  ///< Sectors, those on their way included.
    std::uint8_t filling = 0;
    std::uint8_t dirty = 0;
  };

  Cache(std::uint64_t bytes, std::uint32_t ways, ReplacementPolicy policy);

  /// Null on a miss.
  Line* find(std::uint64_t line);

  struct Claim {
    Line& line;
    std::uint8_t evicted_dirty;
  };
  /// The line, which replaces another if it was not there.
  Claim claim(std::uint64_t line);

  void clear();

 private:
  [[nodiscard]] std::uint32_t tag_of(std::uint64_t line) const {
    return static_cast<std::uint32_t>(line / sets_) | 1U << 31;
  }
  Line* find_in_set(std::size_t first_way, std::uint32_t tag);
  std::size_t victim(std::size_t first_way);

  std::uint32_t ways_;
  std::uint32_t sets_;
  ReplacementPolicy policy_;
  std::vector<std::uint32_t> tags_;  ///< 0 is empty.
  std::vector<std::uint32_t> stamps_;
  std::vector<Line> lines_;
  std::uint32_t time_ = 0;
  std::uint64_t random_ = 1;
};

}  // namespace warpglass::simt::timing
