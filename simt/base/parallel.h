// Loops on the host's threads: those of the TBB arena that the caller is in.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace warpglass {

/// Does the items from `first` up to `end`.
using RangeTask = std::function<void(std::uint64_t first, std::uint64_t end)>;

/// Cuts the range into parts of about `grain` items or more. If a part throws, so does this.
void parallel_for(std::uint64_t first, std::uint64_t end, const RangeTask& task, std::uint64_t grain = 1);

/// For a loop that is run again and again: a thread tends to get the same items, which are still in its cache.
class RepeatedParallelFor {
 public:
  RepeatedParallelFor();
  void operator()(std::uint64_t first, std::uint64_t end, const RangeTask& task);

 private:
  struct Affinity;
  std::shared_ptr<Affinity> affinity_;
};

unsigned threads_in_arena();
/// From 0 to below that.
unsigned thread_in_arena();

/// How many of TBB's own threads have taken part in a loop so far.
unsigned helper_threads();

}  // namespace warpglass
