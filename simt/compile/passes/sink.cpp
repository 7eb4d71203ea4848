// A compiler's order says nothing of the registers that a kernel needs, since PTX has as many as it likes.
#include <algorithm>

#include "simt/compile/ir/region.h"
#include "simt/compile/passes/passes.h"

namespace warpglass::simt::lower {
namespace {

/// What would take more registers than it frees waits until something needs it.
Order on_demand(const Region& region, const std::vector<int>& live) {
  Order order;
  std::vector<bool> placed(region.nodes.size());
  const auto place = [&](const auto& self, std::uint32_t node) -> void {
    if (placed[node]) return;
    placed[node] = true;
    for (const Region::Edge& leader : region.nodes[node].leaders) self(self, leader.node);
    order.push_back(node);
  };
  for (std::uint32_t node = 0; node < placed.size(); ++node) {
    if (live[node + 1] <= live[node]) place(place, node);
  }
  for (std::uint32_t node = 0; node < placed.size(); ++node) place(place, node);
  return order;
}

}  // namespace

void sink_values(Code& code) {
  reorder_regions(code, [](const Region& region, const Order& written) {
    const std::vector<int> live = region.live_words(written);
    Order sunk = on_demand(region, live);
    return std::ranges::max(region.live_words(sunk)) < std::ranges::max(live) ? sunk : written;
  });
}

}  // namespace warpglass::simt::lower
