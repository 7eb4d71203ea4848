#include "simt/instruments/report/detail.h"

#include <algorithm>

#include "simt/exec/access_pattern.h"

namespace warpglass::simt {

std::array<std::uint32_t, kWarpSize> passes_of_lanes(const WarpAccess& access) {
  const unsigned width = std::max(access.bytes, kWordBytes);
  const bool is_atomic = access.kind == WarpAccess::Kind::Atomic;
  isa::Lanes offsets;
  std::ranges::copy(access.addresses, offsets.begin());
  // Wide accesses are served by half or quarter warps, or by twice that where it costs a load less.
  unsigned group = is_atomic ? kWarpSize : kLineBytes / width;
  if (!is_atomic && exec::count_bank_passes(offsets, access.lanes, access.bytes, false).wavefronts != access.cost)
    group = std::min(2 * group, kWarpSize);

  std::array<std::uint32_t, kWarpSize> passes{};
  std::uint32_t first_pass = 0;
  for (unsigned first = 0; first < kWarpSize; first += group) {
    std::array<std::vector<std::uint32_t>, kBanks> queues;
    std::uint32_t longest = 0;
    isa::for_each_lane(access.lanes & (kAllLanes >> (kWarpSize - group)) << first, [&](unsigned lane) {
      const std::uint32_t word = offsets[lane] / width;
      std::vector<std::uint32_t>& queue = queues[word % (kLineBytes / width)];
      const std::uint32_t turn = is_atomic ? queue.size() : std::ranges::find(queue, word) - queue.begin();
      if (turn == queue.size()) queue.push_back(word);
      passes[lane] = first_pass + turn * (is_atomic ? width / kWordBytes : 1);
      longest = std::max(longest, turn + 1);
    });
    first_pass += longest;
  }
  return passes;
}

}  // namespace warpglass::simt
