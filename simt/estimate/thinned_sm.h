#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "simt/estimate/dropped_time.h"
#include "simt/estimate/thinned_feed.h"
#include "simt/timing/sm.h"

namespace warpglass::simt::estimate {

/// The thinned feeds of one SM, and the time that it would have spent on what they dropped.
class ThinnedSm {
 public:
  std::unique_ptr<ThinnedFeed> new_feed(exec::Grid& grid, const timing::MachineCode& code) {
    auto feed = std::make_unique<ThinnedFeed>(grid, code);
    feeds_.push_back(feed.get());
    return feed;
  }

  void note_block_end() { has_block_ended_ = true; }

  void begin_window(Thinning plan, const timing::Sm& sm, Cycles now) {
    for (ThinnedFeed* feed : feeds_) feed->plan = plan;
    const std::vector<exec::Block*> resident = sm.resident_blocks();
    const bool block_ends = std::exchange(has_block_ended_, false) || std::ranges::count(resident, nullptr) != 0;
    time_.note(
        {static_cast<double>(now), static_cast<double>(sm.issued()), static_cast<double>(dropped_instructions())},
        resident.size() + sm.arriving_blocks(), block_ends);
  }

  /// Dropped accesses take no time, but still push other data out of L2. Only those of the last turn bring their own
  /// in: a warp drops many turns at one instant, and would otherwise find the data of all of them still there.
  void warm_with_dropped(timing::L2Cache& l2, std::uint32_t sm) {
    using Kind = timing::Request::Kind;
    for (ThinnedFeed* feed : feeds_) {
      for (const DroppedLine access : std::exchange(feed->dropped_lines, {})) {
        l2.warm({.line = access.line,
                 .sectors = static_cast<std::uint8_t>(access.sectors),
                 .kind = access.written ? Kind::Write : Kind::Read},
                sm, access.recent);
      }
    }
  }

  [[nodiscard]] std::uint64_t dropped_instructions() const {
    std::uint64_t instructions = 0;
    for (const ThinnedFeed* feed : feeds_) instructions += feed->dropped_instructions;
    return instructions;
  }

  [[nodiscard]] double dropped_cycles() const { return time_.cycles(static_cast<double>(dropped_instructions())); }

 private:
  std::vector<ThinnedFeed*> feeds_;
  DroppedTime time_;
  bool has_block_ended_ = false;  // In this window.
};

}  // namespace warpglass::simt::estimate
