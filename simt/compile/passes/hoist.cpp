// A list scheduler: of what can issue soonest, the instruction with the longest chain behind it goes first, as long as
// registers allow. The first that is left always fits, since the order so far made room for it.
#include <algorithm>

#include "simt/compile/ir/region.h"
#include "simt/compile/passes/passes.h"

namespace warpglass::simt::lower {
namespace {

constexpr std::uint32_t kFarthestHoist = 256;
constexpr std::uint32_t kPlanningInterval = 2;

class ListScheduler {
 public:
  ListScheduler(const Region& region, const Order& written, int budget)
      : region_(region),
        budget_(budget),
        live_(region.live_words(written)),
        states_(written.size()),
        readers_(region.outlives.size()) {
    for (std::uint32_t node = states_.size(); node-- > 0;) {
      State& state = states_[node];
      state.height = std::max(state.height, planning_latency(region.nodes[node].instructions.back()));
      state.waiting_for = region.nodes[node].leaders.size();
      for (const auto& [leader, latency] : region.nodes[node].leaders) {
        states_[leader].followers.push_back({node, latency});
        states_[leader].height = std::max(states_[leader].height, latency + state.height);
      }
    }
    for (const std::uint32_t node : written) {
      for (const std::uint32_t value : region.nodes[node].reads) readers_[value].push_back(node);
    }
  }

  Order run() && {
    Order order;
    while (first_ < states_.size()) place(order.emplace_back(choose()));
    return order;
  }

 private:
  struct State {
    std::vector<Region::Edge> followers;
    std::uint32_t waiting_for = 0;
    std::uint32_t height = 0;  ///< Cycles from its issue to the end of its longest chain.
    std::uint32_t earliest = 0;
    bool placed = false;
  };

  /// How many more registers are live once it has run, if it runs now.
  [[nodiscard]] int growth(std::uint32_t node) const {
    const auto dies = [&](std::uint32_t value) { return !region_.outlives[value] && readers_[value].size() == 1; };
    return static_cast<int>(std::ssize(region_.nodes[node].makes) -
                            std::ranges::count_if(region_.nodes[node].reads, dies));
  }

  [[nodiscard]] std::uint32_t choose() const {
    const auto rank = [&](std::uint32_t node) {
      return std::pair(std::max(states_[node].earliest, now_), ~states_[node].height);
    };
    std::uint32_t best = first_;
    int most_live = 0;
    for (std::uint32_t node = first_ + 1; node < std::min<std::size_t>(states_.size(), first_ + kFarthestHoist);
         ++node) {
      most_live = std::max(most_live, live_[node]);
      if (states_[node].placed || states_[node].waiting_for != 0 || rank(node) >= rank(best)) continue;
      if (growth(node) <= std::max(0, budget_ - most_live)) best = node;
    }
    return best;
  }

  void place(std::uint32_t node) {
    const auto change_live = [&](std::uint32_t from, int words) {
      for (; from <= node; ++from) live_[from] += words;
    };
    change_live(first_, static_cast<int>(region_.nodes[node].makes.size()));
    for (const std::uint32_t value : region_.nodes[node].reads) {
      std::erase(readers_[value], node);
      if (!region_.outlives[value]) change_live(readers_[value].empty() ? first_ : readers_[value].back() + 1, -1);
    }
    now_ = std::max(now_, states_[node].earliest);
    for (const auto& [follower, latency] : states_[node].followers) {
      states_[follower].earliest = std::max(states_[follower].earliest, now_ + latency);
      --states_[follower].waiting_for;
    }
    now_ += kPlanningInterval;
    states_[node].placed = true;
    while (first_ < states_.size() && states_[first_].placed) ++first_;
  }

  const Region& region_;
  int budget_;
  std::vector<int> live_;  ///< Before each node, if those that are left run in their written order.
  std::vector<State> states_;
  std::vector<std::vector<std::uint32_t>> readers_;  ///< By value: those that are left.
  std::uint32_t first_ = 0;
  std::uint32_t now_ = 0;
};

}  // namespace

void hoist_loads(Code& code, std::uint32_t live_words) {
  reorder_regions(code, [&](const Region& region, const Order& written) {
    return ListScheduler(region, written, static_cast<int>(live_words)).run();
  });
}

}  // namespace warpglass::simt::lower
