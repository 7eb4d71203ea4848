// Takes attempts from the queue to the workers, and their outcomes to the store.
#pragma once

#include <boost/asio/steady_timer.hpp>
#include <memory>

#include "tools/serve/fair_queue.h"
#include "tools/serve/store.h"
#include "tools/serve/worker.h"

namespace warpglass::serve {

class Grader {
 public:
  /// Takes up what the last server left unfinished.
  Grader(boost::asio::io_context& loop, const std::vector<Offering>& syllabus, Store& store, unsigned cores);

  /// Returns its id. Throws a Refusal if its author has one unfinished, or if the queue is full.
  std::int64_t submit(Attempt attempt);
  /// In the queue; nothing once it runs.
  [[nodiscard]] std::optional<std::size_t> place(std::int64_t attempt) const { return queue_.place(attempt); }

 private:
  struct Slot {
    std::unique_ptr<Worker> worker;  ///< Started when first needed.
    std::optional<FairQueue::Time> busy_since;
  };

  void enqueue(const Attempt& attempt);
  void dispatch();
  void dispatch_after(std::chrono::milliseconds delay);
  void start(Slot& slot, const Attempt& attempt, bool is_second_try);

  boost::asio::io_context& loop_;
  const std::vector<Offering>& syllabus_;
  Store& store_;
  unsigned cores_;
  FairQueue queue_;
  std::map<std::int64_t, int> unfinished_;  // By person.
  std::vector<Slot> slots_;
  boost::asio::steady_timer alarm_;
};

}  // namespace warpglass::serve
