#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "simt/timing/warp_scheduler.h"

namespace warpglass::simt::timing {

/// The cp.async copies that one warp has under way, in the groups that it committed. The last group is still open.
class CopyGroups {
 public:
  /// Without a cycle, `answer` will tell when it lands.
  void start(std::optional<Cycles> ready) {
    groups_.back().unanswered += ready ? 0 : 1;
    groups_.back().ready = std::max(groups_.back().ready, ready.value_or(0));
  }

  /// Answers are taken in the order of their requests.
  void answer(Cycles ready) {
    Group& oldest = *std::ranges::find_if(groups_, [](const Group& group) { return group.unanswered != 0; });
    --oldest.unanswered;
    oldest.ready = std::max(oldest.ready, ready);
  }

  void commit(Cycles now) {
    const auto under_way = [&](const Group& group) { return group.unanswered != 0 || group.ready > now; };
    groups_.erase(groups_.begin(), std::ranges::find_if(groups_, under_way));
    groups_.emplace_back();
  }

  /// When all but the newest `skipped` groups will have landed, or kNever if that is not known yet.
  [[nodiscard]] Cycles landed(std::size_t skipped) const {
    Cycles latest = 0;
    for (std::size_t group = 0; group + skipped < groups_.size(); ++group) {
      latest = std::max(latest, groups_[group].unanswered != 0 ? kNever : groups_[group].ready);
    }
    return latest;
  }

 private:
  struct Group {
    std::uint32_t unanswered = 0;
    Cycles ready = 0;
  };
  std::vector<Group> groups_{1};
};

}  // namespace warpglass::simt::timing
