#include "simt/base/parallel.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <thread>
#include <utility>

#ifdef __SANITIZE_THREAD__
#include <future>
#include <optional>
#include <vector>
#endif

namespace warpglass {
namespace {

using Range = tbb::blocked_range<std::uint64_t>;

std::atomic<unsigned> helpers = 0;

#ifndef __SANITIZE_THREAD__
void share_out(const Range& all, const RangeTask& task, auto&& partitioner) {
  const auto do_part = [&, caller = std::this_thread::get_id()](const Range& part) {
    thread_local bool is_counted = false;
    if (!std::exchange(is_counted, true) && std::this_thread::get_id() != caller) ++helpers;
    task(part.begin(), part.end());
  };
  tbb::parallel_for(all, do_part, partitioner);
}
#else
// ThreadSanitizer cannot see how a TBB that was built without it orders its tasks, so here plain threads take a part
// each. That also puts parts on different threads however short they are, and so shows their races on every run.
thread_local std::optional<unsigned> plain_thread;

void share_out(const Range& all, const RangeTask& task, auto&& /*partitioner*/) {
  const unsigned threads = tbb::this_task_arena::max_concurrency();
  if (plain_thread || !all.is_divisible()) return task(all.begin(), all.end());
  std::vector<std::future<void> > parts;
  for (unsigned index = 0; index < threads; ++index) {
    parts.push_back(std::async(std::launch::async, [&, index] {
      plain_thread = index;
      task(all.begin() + all.size() * index / threads, all.begin() + all.size() * (index + 1) / threads);
    }));
  }
  for (std::future<void>& part : parts) part.get();
}
#endif

}  // namespace

void parallel_for(std::uint64_t first, std::uint64_t end, const RangeTask& task, std::uint64_t grain) {
  share_out({first, end, grain}, task, tbb::auto_partitioner());
}

struct RepeatedParallelFor::Affinity {
  tbb::affinity_partitioner partitioner;
};

RepeatedParallelFor::RepeatedParallelFor() : affinity_(std::make_shared<Affinity>()) {}

void RepeatedParallelFor::operator()(std::uint64_t first, std::uint64_t end, const RangeTask& task) {
  share_out({first, end}, task, affinity_->partitioner);
}

unsigned helper_threads() { return helpers; }

unsigned threads_in_arena() { return tbb::this_task_arena::max_concurrency(); }

unsigned thread_in_arena() {
#ifdef __SANITIZE_THREAD__
  if (plain_thread) return *plain_thread;
#endif
  return tbb::this_task_arena::current_thread_index();
}

}  // namespace warpglass
