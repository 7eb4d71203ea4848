// Who goes next. Attempts go in order of arrival, but a student who has just kept a core busy counts as arriving later.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>

namespace warpglass::serve {

class FairQueue {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// Each second of work puts its owner's next attempt this many seconds back, and two minutes at most.
  static constexpr int kWeight = 10;
  static constexpr std::chrono::seconds kLongestDelay{120};

  void push(std::int64_t attempt, std::int64_t owner, Time now) {
    waiting_.emplace(std::max(now, not_before_[owner]), attempt);
  }

  std::int64_t pop() { return waiting_.extract(waiting_.begin()).mapped(); }

  void charge(std::int64_t owner, Time started, Time ended) {
    Time& time = not_before_[owner];
    time = std::min(std::max(time, ended) + kWeight * (ended - started), ended + kLongestDelay);
  }

  /// 1 for the next.
  [[nodiscard]] std::optional<std::size_t> place(std::int64_t attempt) const {
    const auto found = std::ranges::find(waiting_, attempt, [](const auto& entry) { return entry.second; });
    return found == waiting_.end() ? std::nullopt : std::optional(std::distance(waiting_.begin(), found) + 1);
  }

  [[nodiscard]] std::size_t size() const { return waiting_.size(); }

 private:
  std::multimap<Time, std::int64_t> waiting_;
  std::map<std::int64_t, Time> not_before_;  // By owner.
};

}  // namespace warpglass::serve
