#include "simt/gpu/timeline.h"

#include <algorithm>

namespace warpglass::simt {

double Timeline::enqueue(StreamId stream, Engine engine, double duration_ns) {
  double& engine_end = engine_ends_[static_cast<std::size_t>(engine)];
  const double start = std::max({host_ns_, end_of(stream), engine_end});
  stream_ends_[stream] = engine_end = start + duration_ns;
  return start;
}

double Timeline::end_of(StreamId stream) const {
  const auto found = stream_ends_.find(stream);
  return found == stream_ends_.end() ? 0 : found->second;
}

double Timeline::end() const { return std::ranges::max(engine_ends_); }

void Timeline::delay(StreamId stream, double until_ns) { stream_ends_[stream] = std::max(end_of(stream), until_ns); }

void Timeline::advance_host(double until_ns) { host_ns_ = std::max(host_ns_, until_ns); }

}  // namespace warpglass::simt
