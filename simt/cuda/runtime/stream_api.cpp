#include <algorithm>

#include "simt/cuda/runtime/host_clock.h"
#include "simt/cuda/runtime/runtime.h"

namespace warpglass::simt::cuda {
namespace {

constexpr int kGreatestPriority = -5;
constexpr double kLeastPollNs = 1000;

struct Event {
  unsigned flags = cudaEventDefault;
  bool is_recorded = false;
  double ns = 0;                 ///< When it is reached, on the timeline.
  std::uint64_t works_done = 0;  ///< These two are as they were when it was recorded.
  std::int64_t program_ns = 0;
  std::weak_ptr<std::vector<Work>> capture;
};

Handles<cudaEvent_t, Event>& events() {
  static auto* const all = new Handles<cudaEvent_t, Event>("event");
  return *all;
}

/// Each question moves the host a good part of the way there, so that a loop which polls soon ends.
void poll(Runtime& runtime, double done_ns) {
  Timeline& timeline = runtime.gpu.timeline();
  const double left_ns = done_ns - timeline.host_time();
  if (left_ns <= kLeastPollNs) return runtime.wait_until(done_ns);
  timeline.advance_host(timeline.host_time() + std::max(kLeastPollNs, left_ns / 2));
  throw ApiError{cudaErrorNotReady};
}

auto creating_stream(cudaStream_t* stream, unsigned flags, int priority) {
  return [=](Runtime& runtime) {
    if (flags > cudaStreamNonBlocking) reject(cudaErrorInvalidValue, "{} is not a stream flag", flags);
    pointee(stream) = runtime.create_stream(flags, std::clamp(priority, kGreatestPriority, 0));
  };
}

void mark_event(Runtime& runtime, Event& event, StreamId stream) {
  const Timeline& timeline = runtime.gpu.timeline();
  event.is_recorded = true;
  event.ns = std::max(timeline.host_time(), timeline.end_of(stream));
  event.works_done = runtime.works_done;
  event.program_ns = program_time_ns();
}

/// In a capture, an external event becomes a node, which records it each time the graph runs. Any other is only an
/// edge.
auto recording(cudaEvent_t handle, cudaStream_t stream_handle, unsigned flags) {
  return [=](Runtime& runtime) {
    if (flags > cudaEventRecordExternal) reject(cudaErrorInvalidValue, "{} is not a flag for recording", flags);
    Event& event = events().at(handle);
    const Stream& stream = runtime.stream(stream_handle);
    if (stream.capture && flags == cudaEventRecordExternal) {
      stream.capture->emplace_back(
          [handle](Runtime& running, StreamId id) { mark_event(running, events().at(handle), id); });
      return;
    }
    event.capture = stream.capture;
    if (stream.capture) return;
    runtime.order_with_default_stream(stream);
    mark_event(runtime, event, stream.id);
  };
}

double elapsed_ns(Runtime& runtime, const Event& start, const Event& end) {
  for (const Event* event : {&start, &end}) {
    if (!event->is_recorded) reject(cudaErrorInvalidResourceHandle, "an event has not been recorded");
    if ((event->flags & cudaEventDisableTiming) != 0)
      reject(cudaErrorInvalidResourceHandle, "an event has cudaEventDisableTiming");
    if (event->ns > runtime.gpu.timeline().host_time()) {
      reject(cudaErrorNotReady, "the device has not reached the event yet; call cudaEventSynchronize first");
    }
  }
  // With no work for the device between them, the program is using events to time its host code.
  const bool times_host = start.works_done == end.works_done && start.ns == end.ns;
  return times_host ? static_cast<double>(end.program_ns - start.program_ns) : end.ns - start.ns;
}

}  // namespace

extern "C" {

cudaError_t cudaStreamCreate(cudaStream_t* stream) { return api(creating_stream(stream, cudaStreamDefault, 0)); }
cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return api(creating_stream(stream, flags, 0));
}
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return api(creating_stream(stream, flags, priority));
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return api([&](Runtime& runtime) { pointee(flags) = runtime.stream(stream).flags; });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return api([&](Runtime& runtime) { pointee(priority) = runtime.stream(stream).priority; });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return api([&](Runtime&) {
    if (least != nullptr) *least = 0;
    if (greatest != nullptr) *greatest = kGreatestPriority;
  });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID /*attribute*/,
                                   const cudaStreamAttrValue* /*value*/) {
  return api([&](Runtime& runtime) { runtime.stream(stream); });
}

cudaError_t cudaStreamDestroy(cudaStream_t handle) {
  return api([&](Runtime& runtime) {
    const Stream& stream = runtime.streams.at(handle);
    Timeline& timeline = runtime.gpu.timeline();
    if (stream.flags != cudaStreamNonBlocking) timeline.delay(kDefaultStream, timeline.end_of(stream.id));
    runtime.streams.remove(handle);
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api([&](Runtime& runtime) { runtime.wait_for(stream); });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  return api([&](Runtime& runtime) { poll(runtime, runtime.gpu.timeline().end_of(runtime.stream(stream).id)); });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event_handle, unsigned flags) {
  return api([&](Runtime& runtime) {
    Stream& stream = runtime.stream(handle);
    const Event& event = events().at(event_handle);
    if (stream.capture && flags == cudaEventWaitExternal) {
      stream.capture->emplace_back([event_handle](Runtime& running, StreamId id) {
        running.gpu.timeline().delay(id, events().at(event_handle).ns);
      });
    } else if (const Capture capture = event.capture.lock()) {
      stream.capture = capture;
    } else {
      runtime.gpu.timeline().delay(stream.id, event.ns);
    }
  });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data, unsigned /*flags*/) {
  return api([&](Runtime& runtime) {
    runtime.stream(stream);
    runtime.call_back([&] { pointee(callback)(stream, runtime.fault, data); });
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return api([&](Runtime& runtime) { runtime.submit(stream, host_work(function, data)); });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return api([&](Runtime&) { pointee(event) = events().add({}); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return api([&](Runtime&) { pointee(event) = events().add({.flags = flags}); });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api([&](Runtime&) { events().remove(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) { return api(recording(event, stream, 0)); }
cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return api(recording(event, stream, flags));
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return api([&](Runtime& runtime) { runtime.wait_until(events().at(event).ns); });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return api([&](Runtime& runtime) { poll(runtime, events().at(event).ns); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return api([&](Runtime& runtime) {
    pointee(milliseconds) = static_cast<float>(elapsed_ns(runtime, events().at(start), events().at(end)) / 1e6);
  });
}

}  // extern "C"
}  // namespace warpglass::simt::cuda
