#include "simt/cuda/cupti/activity_log.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <thread>

#include "simt/gpu/launch.h"

namespace warpglass::simt::cupti {
namespace {

struct TracedCall {
  std::string_view part_of_name;
  std::uint32_t id = 0;  ///< Its CUpti_CallbackId.
  Kind kind = Kind::RuntimeCall;
};

/// The calls that take simulated time or memory. The first match counts, so a variant goes by its plain form.
constexpr auto kTracedCalls = std::to_array<TracedCall>({
    {"cuLaunchKernelEx", 652, Kind::DriverCall},
    {"cuLaunch", 307, Kind::DriverCall},
    {"GraphLaunch", 311},
    {"LaunchCooperativeKernel", 269},
    {"LaunchKernelEx", 430},
    {"LaunchKernel", 211},
    {"MemcpyAsync", 41},
    {"Memcpy", 31},
    {"MemsetAsync", 51},
    {"Memset", 49},
    {"StreamSynchronize", 131},
    {"EventSynchronize", 137},
    {"Synchronize", 165},
    {"cudaMalloc", 20},
    {"cudaFree", 22},
});

/// As on hardware, where the default stream is 7.
std::uint32_t stream_number(StreamId stream) { return stream + 7; }

}  // namespace

std::map<std::uint32_t, std::vector<std::uint64_t>>& external_ids() {
  thread_local std::map<std::uint32_t, std::vector<std::uint64_t>> ids;
  return ids;
}

std::uint64_t real_time() {
  timespec now{};
  ::syscall(SYS_clock_gettime, CLOCK_REALTIME, &now);  // The runtime may have replaced the C library's clocks.
  return (std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec)).count();
}

void ActivityLog::add(auto record) {
  if (!enabled.contains(record.kind)) return;
  if (records.empty()) before_first_record();
  records.emplace_back(record);
}

void ActivityLog::add_work(auto record, StreamId stream, double duration_ns) {
  if (!enabled.contains(record.kind)) return;
  const bool is_timed = runtime_.gpu.options().mode != Mode::Functional;
  record.stream = stream_number(stream);
  record.correlation = runtime_.gpu.submission.correlation;
  record.start = std::max(call_start_, stream_ends_[stream]);
  record.end = stream_ends_[stream] = record.start + (is_timed ? std::llround(duration_ns) : 0);
  add(record);
}

void ActivityLog::launch_ended(Launch& launch) {
  if (!launch.is_finished || !enabled.contains(Kind::Kernel)) return;
  const LaunchRecord& record = launch.record;
  const auto [grid, block, shared_bytes] = record.config;
  const std::string& name = launch.kernel.is_trusted ? record.kernel : launch.kernel.function->name;
  add_work(KernelActivity{.registers_per_thread = static_cast<std::uint16_t>(record.registers_per_thread),
                          .grid = {grid.x, grid.y, grid.z},
                          .block = {block.x, block.y, block.z},
                          .static_shared_bytes = record.static_shared_bytes,
                          .dynamic_shared_bytes = shared_bytes,
                          .local_bytes_per_thread = launch.kernel.local_bytes(),
                          .grid_id = launch.number,
                          .name = names_.insert(name).first->c_str()},
           record.stream, record.duration_ns);
}

void ActivityLog::copied(const CopyRecord& copy) {
  using enum CopyActivity::Direction;
  if (copy.route != CopyRoute::Direct && copy.route != CopyRoute::Staged) return;
  if (copy.kind == CopyKind::Fill) return add_work(FillActivity{.bytes = copy.bytes}, copy.stream, copy.duration_ns);
  const MemoryType host = copy.route == CopyRoute::Staged ? MemoryType::Pageable : MemoryType::Pinned;
  CopyActivity record{.bytes = copy.bytes};
  if (copy.kind == CopyKind::HostToDevice) std::tie(record.direction, record.from) = std::pair(ToDevice, host);
  if (copy.kind == CopyKind::DeviceToHost) std::tie(record.direction, record.to) = std::pair(ToHost, host);
  add_work(record, copy.stream, copy.duration_ns);
}

std::function<void()> ActivityLog::trace(cuda::Call& call) {
  if (enabled.empty()) return {};
  const auto* traced = std::ranges::find_if(kTracedCalls, [&](const TracedCall& each) {
    return call.name.find(each.part_of_name) != std::string_view::npos;
  });
  if (traced == kTracedCalls.end()) return {};
  call.correlation = ++last_correlation_;
  for (const auto& [kind, ids] : external_ids()) {
    if (!ids.empty())
      add(CorrelationActivity{.external_kind = kind, .external_id = ids.back(), .correlation = call.correlation});
  }
  call_start_ = real_time();
  return [this, traced, start = call_start_, correlation = call.correlation] {
    // A forecast can be ahead of real time, and a profiler drops the work that ends after it has stopped.
    for (const auto& [stream, end] : stream_ends_) {
      if (const std::uint64_t now = real_time(); traced->part_of_name == "Synchronize" && end > now)
        std::this_thread::sleep_for(std::chrono::nanoseconds(end - now));
    }
    add(CallActivity{.kind = traced->kind,
                     .function = traced->id,
                     .start = start,
                     .end = real_time(),
                     .process = static_cast<std::uint32_t>(::getpid()),
                     .thread = static_cast<std::uint32_t>(::pthread_self()),
                     .correlation = correlation});
  };
}

}  // namespace warpglass::simt::cupti
