#include "tools/serve/grader.h"

#include <fmt/core.h>

#include "tools/serve/examiner.h"
#include "tools/serve/http.h"

namespace warpglass::serve {
namespace {

constexpr std::size_t kMostWaiting = 1000;
// An attempt that has taken this long may be endless, so others start beside it.
constexpr std::chrono::seconds kQuickAttempt{3};
constexpr unsigned kSlotsPerCore = 3;

FairQueue::Time now() { return std::chrono::steady_clock::now(); }

}  // namespace

Grader::Grader(boost::asio::io_context& loop, const std::vector<Offering>& syllabus, Store& store, unsigned cores)
    : loop_(loop), syllabus_(syllabus), store_(store), cores_(cores), slots_(cores * kSlotsPerCore), alarm_(loop) {
  store.reopen_crashed_checks();
  for (const Offering& offering : syllabus) store.note_version(offering.lesson.name, offering.version);
  for (const std::int64_t id : store.unfinished()) {
    const Attempt attempt = *store.attempt(id);
    if (find_offering(syllabus, attempt.lesson) != nullptr) enqueue(attempt);
  }
  dispatch();
}

std::int64_t Grader::submit(Attempt attempt) {
  if (unfinished_[attempt.person] != 0)
    throw Refusal(Status::TooFrequent, "Your last attempt is still waiting or running. Try again once it is done.");
  if (queue_.size() >= kMostWaiting) throw Refusal(Status::Unavailable, "The queue is full. Try again in a minute.");
  attempt.id = store_.add(attempt);
  enqueue(attempt);
  dispatch_after({});
  return attempt.id;
}

void Grader::enqueue(const Attempt& attempt) {
  queue_.push(attempt.id, attempt.person, now());
  ++unfinished_[attempt.person];
}

void Grader::dispatch() {
  const auto is_quick = [](const Slot& slot) { return slot.busy_since && now() - *slot.busy_since < kQuickAttempt; };
  for (Slot& slot : slots_) {
    if (queue_.size() == 0) return;
    if (!slot.busy_since && std::ranges::count_if(slots_, is_quick) < cores_)
      start(slot, store_.attempt(queue_.pop()).value(), false);
  }
  dispatch_after(std::chrono::milliseconds(250));
}

void Grader::dispatch_after(std::chrono::milliseconds delay) {
  alarm_.expires_after(delay);
  alarm_.async_wait([this](boost::system::error_code cancelled) {
    if (!cancelled) dispatch();
  });
}

void Grader::start(Slot& slot, const Attempt& attempt, bool is_second_try) {
  if (!slot.worker) slot.worker = std::make_unique<Worker>(loop_, syllabus_);
  slot.busy_since = now();
  slot.worker->start(attempt, [this, &slot, attempt, is_second_try](std::optional<Outcome> outcome) {
    if (!outcome) {
      fmt::print(stderr, "warpglass: error: a worker died, with attempt {} at {}\n", attempt.id, attempt.lesson);
      slot.worker.reset();
      if (!is_second_try) return start(slot, attempt, true);
      outcome = server_failure(*find_offering(syllabus_, attempt.lesson));
    }
    store_.finish(attempt, *outcome);
    --unfinished_[attempt.person];
    queue_.charge(attempt.person, *std::exchange(slot.busy_since, std::nullopt), now());
    dispatch();
  });
}

}  // namespace warpglass::serve
