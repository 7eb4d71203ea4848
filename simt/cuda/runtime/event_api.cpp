#include "simt/cuda/runtime/runtime.h"
#include "simt/exec/memory_pool.h"

namespace warpglass::simt::cuda {
namespace {

auto creating_event(cudaEvent_t* event, unsigned flags) {
  return [=](Runtime& runtime) {
    if (flags > (cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess))
      reject(cudaErrorInvalidValue, "{:#x} is not a set of event flags", flags);
    if ((flags & cudaEventInterprocess) != 0 && (flags & cudaEventDisableTiming) == 0)
      reject(cudaErrorInvalidValue, "cudaEventInterprocess needs cudaEventDisableTiming");
    pointee(event) = runtime.streams.events.add({.flags = flags});
  };
}

/// In a capture, an external event becomes a node, which records it each time the graph runs. Any other is only an
/// edge.
auto recording(cudaEvent_t handle, cudaStream_t stream_handle, unsigned flags) {
  return [=](Runtime& runtime) {
    if (flags > cudaEventRecordExternal) reject(cudaErrorInvalidValue, "{} is not a flag for recording", flags);
    Event& event = runtime.streams.events.at(handle);
    Stream& stream = runtime.streams.at(stream_handle);
    if (stream.capture && flags == cudaEventRecordExternal) {
      add_to_capture(stream, {.kind = Work::Kind::Record, .event = handle});
    } else if (stream.capture) {
      event = {.flags = event.flags, .capture = stream.capture, .nodes = stream.last_nodes};
    } else {
      if (runtime.host.is_first_thread()) runtime.host.gather_threads();
      const DeviceSpec& device = runtime.gpu.spec();
      const bool keeps_time = (event.flags & cudaEventDisableTiming) == 0;
      event = {
          event.flags,
          runtime.streams.submit(stream_handle, {}, keeps_time ? device.timed_event_call_ns : device.event_call_ns),
          runtime.queue.works_enqueued()};
    }
  };
}

Tasks tasks_of(const Event& event) {
  refuse_if_captured(event);
  return event.task ? Tasks{event.task} : Tasks{};
}

/// The events are copies, since other threads can make calls while this one looks whether they have been reached.
double elapsed_ns(Runtime& runtime, Event start, Event end) {  // NOLINT(performance-unnecessary-value-param)
  for (const Event* event : {&start, &end}) {
    if (tasks_of(*event).empty()) reject(cudaErrorInvalidResourceHandle, "an event has not been recorded");
    if ((event->flags & cudaEventDisableTiming) != 0)
      reject(cudaErrorInvalidResourceHandle, "an event has cudaEventDisableTiming");
  }
  if (!runtime.query({start.task, end.task}, end.task->channel.id))
    reject(cudaErrorNotReady, "the device has not reached the event yet; call cudaEventSynchronize first");
  const Moment first = start.task->end;
  const Moment last = end.task->end;
  // With no work for the device between them, the program is using events to time its host code.
  // Python would be slow between any two, and by another amount on each run.
  const bool is_host_slow = last.lag_ns - first.lag_ns > kClearLagNs && runtime.gpu.memory().pool().empty();
  const bool times_host = start.works_before == end.works_before || is_host_slow;
  return times_host ? last.shown_ns() - first.shown_ns() : last.ns - first.ns;
}

}  // namespace

extern "C" {

cudaError_t cudaEventCreate(cudaEvent_t* event) { return api(creating_event(event, cudaEventDefault)); }
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) { return api(creating_event(event, flags)); }

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api([&](Runtime& runtime) { runtime.streams.events.remove(event); });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) { return api(recording(event, stream, 0)); }
cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return api(recording(event, stream, flags));
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event_handle, unsigned flags) {
  return api([&](Runtime& runtime) {
    if (flags > cudaEventWaitExternal) reject(cudaErrorInvalidValue, "{} is not a flag for waiting", flags);
    Stream& stream = runtime.streams.at(handle);
    const Event& event = runtime.streams.events.at(event_handle);
    if (stream.capture && flags == cudaEventWaitExternal)
      return add_to_capture(stream, {.kind = Work::Kind::Wait, .event = event_handle});
    if (stream.capture || !event.capture.expired()) return wait_in_capture(stream, event);
    stream.channel.idle_wait = event.task ? SourceLine{} : runtime.caller();
    runtime.streams.submit(handle, {}, runtime.gpu.spec().event_call_ns, tasks_of(event));
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return api([&](Runtime& runtime) {
    const Tasks tasks = tasks_of(runtime.streams.events.at(event));
    runtime.synchronize(tasks, tasks.empty() ? kDefaultStream : tasks[0]->channel.id);
  });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return api([&](Runtime& runtime) {
    const Tasks tasks = tasks_of(runtime.streams.events.at(event));
    refuse_if_unsafe(runtime);
    if (!runtime.query(tasks, tasks.empty() ? kDefaultStream : tasks[0]->channel.id)) throw ApiError{cudaErrorNotReady};
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return api([&](Runtime& runtime) {
    Handles<cudaEvent_t, Event>& events = runtime.streams.events;
    pointee(milliseconds) = static_cast<float>(elapsed_ns(runtime, events.at(start), events.at(end)) / 1e6);
  });
}

}  // extern "C"
}  // namespace warpglass::simt::cuda
