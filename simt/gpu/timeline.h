#pragma once

#include <array>
#include <cstdint>
#include <map>

namespace warpglass::simt {

using StreamId = std::uint32_t;
inline constexpr StreamId kDefaultStream = 0;

/// Parts of the device that work at the same time.
enum class Engine { Compute, CopyIn, CopyOut };

/// Simulated time, in nanoseconds. Work starts once the host has enqueued it and its stream and engine are free.
/// Streams are independent; the CUDA runtime adds the default stream's implicit waits.
class Timeline {
 public:
  /// Returns when the work starts.
  double enqueue(StreamId stream, Engine engine, double duration_ns);

  /// When all that has been enqueued on the stream, or on the device, is done.
  [[nodiscard]] double end_of(StreamId stream) const;
  [[nodiscard]] double end() const;

  /// Later work on the stream starts no earlier than this.
  void delay(StreamId stream, double until_ns);

  [[nodiscard]] double host_time() const { return host_ns_; }
  void advance_host(double until_ns);

 private:
  double host_ns_ = 0;
  std::map<StreamId, double> stream_ends_;
  std::array<double, 3> engine_ends_{};
};

}  // namespace warpglass::simt
