// What every call of the API shares.

#include <algorithm>
#include <atomic>
#include <utility>

#include "simt/base/file_claims.h"
#include "simt/base/files.h"
#include "simt/base/text.h"
#include "simt/cuda/handover.h"
#include "simt/cuda/runtime/ending.h"
#include "simt/cuda/runtime/host_clock.h"
#include "simt/cuda/runtime/labels/torch_kernels.h"
#include "simt/cuda/runtime/labels/torch_labels.h"
#include "simt/cuda/runtime/runtime.h"
#include "simt/cuda/verdict.h"
#include "simt/instruments/instrumented_gpu.h"

namespace warpglass::simt::cuda {
namespace {

Runtime* the_runtime = nullptr;  // Never destroyed: the program's destructors may call it.
thread_local bool is_in_call = false;

void start_runtime() try {
  SimulationOptions options = options_from_environment({.device = {.checks = Checks::All}});
  const FileClaims claims;
  claim_outputs(options);
  const std::string command_line = read_file("/proc/self/cmdline");
  const std::vector<std::string_view> words = split(command_line, '\0');
  for (std::size_t i = 1; i < words.size(); ++i) claim_argument(words[i]);
  make_paths_absolute(options);
  auto* runtime = new Runtime(options);
  runtime->gpu.start_recording(options_for_recording(options));
  the_runtime = runtime;
  report_verdict(0);
  watch_for_signals();
} catch (const Error& error) {
  end_program(error);
}

cudaError_t note_failure(Runtime& runtime, const ApiError& error) {
  if (error.code != cudaErrorNotReady && !runtime.call.is_driver) last_error() = error.code;
  if (runtime.tool && !runtime.call.is_own) runtime.tool->call_failed(runtime.call.name, error, runtime.caller());
  if (error.cause.empty()) return error.code;
  auto earlier = std::ranges::find_if(runtime.failed_calls, [&](const FailedCall& failed) {
    return failed.call.site == runtime.call.site && failed.call.name == runtime.call.name &&
           failed.error.code == error.code;
  });
  FailedCall& failed =
      earlier != runtime.failed_calls.end()
          ? *earlier
          : runtime.failed_calls.emplace_back(runtime.call, error, program_frames(), present_python_line());
  ++failed.count;
  // PyTorch, and bindings such as Numba, check every call, out of our sight.
  failed.acknowledged = runtime.call.is_driver || is_by_pytorch(runtime.call);
  return error.code;
}

/// As on hardware. The threads that simulate were left behind in the parent.
cudaError_t refuse_after_fork(const Call& call) {
  static std::atomic_flag is_explained;
  if (!call.name.ends_with("Free") && !is_explained.test_and_set()) {
    tell(
        fmt::format("warpglass: note: {} failed: this process was forked from one that had used CUDA. Fork before "
                    "the first CUDA call, or start a new process.\n",
                    call.name));
  }
  return last_error() = cudaErrorInitializationError;
}

[[noreturn]] void end_program_at_call(const Error& error) {
  const bool is_refusal = error.kind() == ErrorKind::Unsupported && dynamic_cast<const KernelError*>(&error) == nullptr;
  const SourceLine place = is_refusal ? existing_runtime()->caller() : SourceLine{};
  if (place.line == 0) end_program(error);
  end_program(
      Error(error.kind(), fmt::format("{}\n{}:{}: note: called from here", error.what(), place.file, place.line)));
}

/// Holds the runtime, which it starts if need be, and stops the program's clocks. One within another does nothing.
class CallScope {
 public:
  CallScope() {
    if (!is_outermost_) return;
    runtime_mutex().lock();
    pause_program_time();
    if (the_runtime == nullptr) start_runtime();
  }
  CallScope(const CallScope&) = delete;
  ~CallScope() {  // NOLINT(bugprone-exception-escape): only if the host is out of memory.
    if (!is_outermost_) return;
    the_runtime->races.guard_pages();
    resume_program_time();
    runtime_mutex().unlock();
    is_in_call = false;
  }

 private:
  bool is_outermost_ = !std::exchange(is_in_call, true);
  SeenClocks clocks_{Clocks::Real};
};

/// A program that times its own use of managed memory must see what that has cost.
void charge_page_faults() {
  const std::unique_lock lock(runtime_mutex(), std::try_to_lock);
  if (!lock || is_forked_from_simulator() || !the_runtime->gpu.managed_pages().is_in_use()) return;
  const CallScope scope;
  the_runtime->look_at_host();
}

template <class Body>
cudaError_t result_of(Runtime& runtime, const Body& body) {
  try {
    body();
    return cudaSuccess;
  } catch (const ApiError& error) {
    return note_failure(runtime, error);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Input) end_program_at_call(error);
    return note_failure(runtime, {cudaErrorInvalidValue, error.what()});
  } catch (const std::bad_alloc&) {
    end_program(Error(ErrorKind::Limit, "the host is out of memory"));
  }
}

}  // namespace

std::recursive_mutex& runtime_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

Runtime* existing_runtime() { return the_runtime; }

cudaError_t& last_error() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

bool& has_called_runtime() {
  thread_local bool has_called = false;
  return has_called;
}

const void*& per_thread_site() {
  thread_local const void* site = nullptr;
  return site;
}

cudaError_t perform_call(const Call& call, AfterFault after_fault, void (*invoke)(const void*, Runtime&),
                         const void* body) {
  if (is_forked_from_simulator()) return refuse_after_fork(call);
  if (is_in_call && the_runtime->call.is_driver && !call.is_driver) {  // The driver's own call, which it reports.
    invoke(body, *the_runtime);
    return cudaSuccess;
  }
  const CallScope scope;
  Runtime& runtime = *the_runtime;
  runtime.call = call;
  if (const void* site = std::exchange(per_thread_site(), nullptr))
    runtime.call = {.name = call.name, .site = site, .has_per_thread_stream = true};
  runtime.is_driver_initialized |= !call.is_driver;
  has_called_runtime() |= !call.is_driver;
  const std::function<void()> end_trace =
      runtime.trace_call && !call.is_own ? runtime.trace_call(runtime.call) : nullptr;
  const cudaError_t result = result_of(runtime, [&] {
    if (!call.is_own) {
      if (is_in_host_function()) reject(cudaErrorNotPermitted, "a host function may make no CUDA call");
      before_program_reads_clock(charge_page_faults);
      runtime.look_at_host();
    }
    runtime.queue.advance();
    if (runtime.fault_is_known && after_fault == AfterFault::Fails) throw ApiError{runtime.fault};
    invoke(body, runtime);
  });
  if (end_trace) end_trace();
  return result;
}

}  // namespace warpglass::simt::cuda
