#include "simt/timing/mshrs.h"

#include <algorithm>
#include <ranges>

#include "simt/timing/prefetch.h"

namespace warpglass::simt::timing {

std::uint32_t Mshrs::new_waiter() {
  if (spare_waiters_.empty()) {
    waiters_.emplace_back();
    return waiters_.size() - 1;
  }
  const std::uint32_t spare = spare_waiters_.back();
  spare_waiters_.pop_back();
  return spare;
}

std::uint64_t Mshrs::allocate(Request request, Cache::Line* fills, std::uint32_t waiter) {
  request.sent -= delay_;
  queue_.push_back({.request = request, .fills = fills, .waiter = waiter});
  return first_number_ + queue_.size() - 1;
}

Cycles Mshrs::wait_for_register() {
  const Cycles wait = std::max(register_of(taken_), next_request()) - next_request();
  delay_ += wait;
  return wait;
}

const Request& Mshrs::take_request() {
  Request& request = queue_[taken_].request;
  request.sent += delay_;
  register_of(taken_++) = request.sent + latency_;  // The earliest it could be, until the answer is known.
  return request;
}

void Mshrs::answer(Cycles cycle) {
  register_of(answered_) = cycle;
  queue_[answered_++].answered = cycle;
}

void Mshrs::collect(std::vector<Waiter>& completed) {
  answered_ = 0;
  for (; taken_ != 0; --taken_, ++first_number_, queue_.pop_front()) {
    const Entry& done = queue_.front();
    const auto notify = [&](std::uint32_t index) {
      Waiter& waiting = waiters_[index];
      waiting.ready = std::max(waiting.ready, done.answered);
      if (--waiting.unanswered != 0) return;
      completed.push_back(waiting);
      spare_waiters_.push_back(index);
    };
    if (done.waiter != kNobody) notify(done.waiter);
    for (; !merged_.empty() && merged_.top().first == first_number_; merged_.pop()) notify(merged_.top().second);
    if (done.fills != nullptr && done.fills->filled_at == (kAwaitingAnswer | first_number_))
      done.fills->filled_at = done.answered;
  }
}

void Mshrs::prefetch_for_collect() const {
  prefetch(waiters_.data(), waiters_.size());
  prefetch(&in_flight_until_[(first_number_ + taken_) % in_flight_until_.size()]);
  for (const Entry& answered : queue_ | std::views::take(taken_)) prefetch(answered.fills);
}

}  // namespace warpglass::simt::timing
