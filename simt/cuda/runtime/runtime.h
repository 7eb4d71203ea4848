// The state behind the runtime API: one simulated device for the process, made at its first call.
#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "simt/cuda/runtime/api_error.h"
#include "simt/cuda/runtime/call_sites.h"
#include "simt/cuda/runtime/queue/host_time.h"
#include "simt/cuda/runtime/queue/work_queue.h"
#include "simt/cuda/runtime/streams.h"
#include "simt/cuda/runtime/tool_reporter.h"
#include "simt/instruments/instrumented_gpu.h"
#include "simt/instruments/options.h"

namespace warpglass::simt::cuda {

/// The calls from one place that failed with one code.
struct FailedCall {
  Call call;
  ApiError error;
  std::vector<const void*> frames;  ///< The program's stack at the first of them.
  SourceLine python_line;
  std::uint64_t count = 0;
  bool acknowledged = false;  ///< The program has since asked for the last error, or for this one's name.
};

class Runtime {
 public:
  explicit Runtime(SimulationOptions chosen);

  /// The program's line that made the call in progress.
  [[nodiscard]] SourceLine caller() const;
  /// Gives work that call's name, line and label.
  void sign(Work& work);
  void report(const Finding& finding);
  /// At the first error, in case the program ends in a way that runs no destructors.
  void hand_over_errors();
  /// Finds out what the program's own code has done to managed and pinned memory since the last call.
  void look_at_host();

  // Once the host knows that tasks have ended, their output and their faults arrive, as on hardware.
  void wait_for(const Tasks& tasks, StreamId stream);
  void wait_for_device();
  /// For a call that does nothing but wait.
  void synchronize(const Tasks& tasks, StreamId stream);
  bool query(const Tasks& tasks, StreamId stream);
  void flush_printed();
  [[nodiscard]] bool has_printed() const { return !printed_.empty(); }

  /// From within a call: lets other threads make theirs.
  void idle(std::chrono::microseconds longest);
  void wake_idlers() { idlers_.notify_all(); }

  /// Memory that the program must free, and that is a leak of the current call if it does not.
  void* allocate(std::size_t bytes, MemoryKind kind);
  /// Likewise, but a capture allows it.
  void* allocate_in_stream_order(std::size_t bytes, MemoryKind kind);
  void free(DeviceAddress address);
  void reset();
  /// For cudaProfilerStart and cudaProfilerStop, which only `ncu` heeds.
  void set_profiling(bool is_on) const {
    if (tool) tool->set_profiling(is_on);
  }

  const SimulationOptions options;
  InstrumentedGpu gpu;
  std::shared_ptr<ToolReporter> tool;  ///< Null unless the program runs under `ncu` or `compute-sanitizer`.
  Call call;                           ///< The one in progress.
  HostTime host{*this};
  RaceChecker races{*this};
  WorkQueue queue{*this, races};
  Streams streams{*this};
  std::vector<std::shared_ptr<Capture>> captures;
  std::map<DeviceAddress, Call> allocators;
  std::set<DeviceAddress> pooled;     ///< Those of them from cudaMallocAsync.
  std::set<DeviceAddress> in_graphs;  ///< Memory that each launch of some graph allocates again.
  std::vector<FailedCall> failed_calls;
  std::map<SourceLine, Finding> unwritten_copies;
  cudaError_t fault = cudaSuccess;  ///< Of a kernel. Later work is dropped.
  bool fault_is_known = false;      ///< Once the host has waited, every call returns the fault.
  bool is_driver_initialized = false;
  /// For a profiler within the program. It may number the call that begins, and return a function for its end.
  std::function<std::function<void()>(Call&)> trace_call;

 private:
  /// Returns whether they did anything that the host can see.
  bool note_waited(const Tasks& tasks);

  std::string printed_;
  std::condition_variable_any idlers_;
  std::vector<DeviceAddress> unreleased_;
  bool has_reported_errors_ = false;
};

std::recursive_mutex& runtime_mutex();
/// Null before the first call.
Runtime* existing_runtime();
/// What cudaGetLastError returns to this thread.
cudaError_t& last_error();
/// Set whenever this thread calls the runtime API, which makes the driver's primary context current.
bool& has_called_runtime();
/// A per-thread twin of a function leaves here the address that it returns to, for the call that it then makes.
const void*& per_thread_site();

enum class AfterFault { Fails, Works };

cudaError_t perform_call(const Call& call, AfterFault after_fault, void (*invoke)(const void* body, Runtime&),
                         const void* body);

/// Does what all API functions share: locking, starting the device, stopping the host's clocks, and turning exceptions
/// into error codes. Default arguments are evaluated in the caller, so they describe the API function.
template <class Body>
cudaError_t api(const Body& body, AfterFault after_fault = AfterFault::Fails,
                Call call = {__builtin_FUNCTION(), __builtin_return_address(0)}) {
  return perform_call(
      call, after_fault, [](const void* erased, Runtime& runtime) { (*static_cast<const Body*>(erased))(runtime); },
      &body);
}

/// The body of a call that only tunes what the simulator does not model.
inline constexpr auto kNoEffect = [](Runtime& /*runtime*/) {};

inline DeviceAddress address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }
inline void* pointer_to(DeviceAddress address) { return reinterpret_cast<void*>(address.value); }

inline void require_device(int device) {
  if (device != 0) reject(cudaErrorInvalidDevice, "there is no device {}; the only one is 0", device);
}

}  // namespace warpglass::simt::cuda
