#pragma once

#include <cstdint>
#include <optional>
#include <thread>

#include "simt/cuda/runtime/queue/task.h"
#include "simt/gpu/work_records.h"

namespace warpglass::simt::cuda {

class Runtime;

/// Each host thread's place on the simulated timeline, which only its CUDA calls move. In functional mode they take no
/// time.
class HostTime {
 public:
  explicit HostTime(Runtime& runtime) : runtime_(runtime) {}

  [[nodiscard]] Moment now() const;
  /// Whether the host has come so far: in its calls, or by running its own code for clearly long enough.
  [[nodiscard]] bool has_reached(Moment moment) const;

  /// How the program's threads wait for each other cannot be seen. So all catch up with the latest at a call that
  /// concerns the whole device, and when the first thread records an event, as it does to time the others.
  void gather_threads();
  /// This thread's call comes after one that another made at that time, as when PyTorch's autograd takes over a stream.
  static void catch_up(double ns);
  [[nodiscard]] bool is_first_thread() const { return std::this_thread::get_id() == first_thread_; }

  // Each is of the call in progress, and leaves a HostRecord.
  void spend(double ns, StreamId stream);
  /// `latency_ns` is added if the host gets there first.
  void wait_until(Moment end, double latency_ns, StreamId stream);
  /// A query has found that work is not done. Each moves the host further, so that a loop of them soon ends.
  void poll(Moment end, StreamId stream);
  /// The host has faulted on managed memory.
  void stand_still(double ns);

  /// The latest wait was needless if the next work would have waited for these anyway.
  void doubt_wait(const Tasks& awaited);
  /// Before work is enqueued that follows these.
  void judge_wait(const Tasks& after);
  /// Records the latest wait, which is held back until it is known what follows.
  void flush();

 private:
  [[nodiscard]] bool is_timed() const;
  [[nodiscard]] HostRecord record_of(HostActivity activity, StreamId stream) const;
  [[nodiscard]] double own_ns() const;
  void move_to(Moment later);

  Runtime& runtime_;
  std::thread::id first_thread_ = std::this_thread::get_id();
  double gathered_ns_ = 0;
  double latest_ns_ = 0;
  std::optional<HostRecord> wait_;
  std::optional<std::uint32_t> poller_;  // The thread whose queries make up `wait_`.
  Tasks doubted_;
  std::uint64_t clock_reads_ = 0;
};

/// Real time is never the same twice, so it decides nothing unless there is this much of it.
inline constexpr double kClearLagNs = 20e6;

}  // namespace warpglass::simt::cuda
