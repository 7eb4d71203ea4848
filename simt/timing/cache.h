#pragma once

#include <cstdint>
#include <vector>

#include "simt/core/units.h"
#include "simt/devices/spec.h"

namespace warpglass::simt::timing {

/// The tags of a sectored, set-associative cache. It holds no data.
///
/// A line's set is its number modulo an odd count. Like the hardware's hash, that fills the sets evenly from a range
/// of lines and from any power-of-two stride; it costs at most one set of capacity.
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
  struct Place {
    std::size_t first_way;
    std::uint32_t tag;
  };
  [[nodiscard]] Place place_of(std::uint64_t line) const {
    return {.first_way = line % sets_ * ways_, .tag = static_cast<std::uint32_t>(line / sets_) | 1U << 31};
  }
  std::uint32_t tick();
  Line* find(Place place);
  std::size_t victim(std::size_t first_way);

  std::uint32_t ways_;
  std::uint32_t sets_;
  ReplacementPolicy policy_;
  std::vector<std::uint32_t> tags_;    ///< 0 is empty.
  std::vector<std::uint32_t> stamps_;  ///< Likewise.
  std::vector<Line> lines_;
  std::uint32_t time_ = 0;
  std::uint64_t random_ = 1;
};

}  // namespace warpglass::simt::timing
