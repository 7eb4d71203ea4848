#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "simt/cuda/cupti/records.h"
#include "simt/cuda/runtime/runtime.h"

namespace warpglass::simt::cupti {

/// The scopes that the calling thread is within, by the kind that the profiler has given each.
std::map<std::uint32_t, std::vector<std::uint64_t>>& external_ids();

/// The host's real time, in nanoseconds.
std::uint64_t real_time();

/// Keeps the records of the kinds that are enabled, with times as `real_time` gives them.
///
/// A profiler times the host's code itself, so calls last as long as they really do. The device's work starts with
/// its call, or when its stream is free, and lasts for its simulated time.
class ActivityLog final : public Instrument {
 public:
  explicit ActivityLog(cuda::Runtime& runtime) : runtime_(runtime) {}

  void launch_starting(Launch& /*launch*/) override {}
  void launch_ended(Launch& launch) override;
  void copied(const CopyRecord& copy) override;
  /// As Runtime::trace_call.
  std::function<void()> trace(cuda::Call& call);

  std::set<Kind> enabled;
  std::vector<Activity> records;
  std::function<void()> before_first_record;

 private:
  void add(auto record);
  void add_work(auto record, StreamId stream, double duration_ns);

  cuda::Runtime& runtime_;
  std::uint32_t last_correlation_ = 0;
  std::uint64_t call_start_ = 0;
  std::map<StreamId, std::uint64_t> stream_ends_;
  std::set<std::string> names_;  // Records point into these.
};

}  // namespace warpglass::simt::cupti
