#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>

namespace warpglass::serve {

/// A leaky bucket for each person: `burst` requests at once, and then one in each `interval`.
class RateLimit {
 public:
  using Clock = std::chrono::steady_clock;

  RateLimit(int burst, Clock::duration interval) : burst_(burst), interval_(interval) {}

  bool allows(std::int64_t person, Clock::time_point now = Clock::now()) {
    Clock::time_point& empty_at = empty_at_[person];
    if (empty_at > now + (burst_ - 1) * interval_) return false;
    empty_at = std::max(empty_at, now) + interval_;
    return true;
  }

 private:
  int burst_;
  Clock::duration interval_;
  std::map<std::int64_t, Clock::time_point> empty_at_;
};

}  // namespace warpglass::serve
