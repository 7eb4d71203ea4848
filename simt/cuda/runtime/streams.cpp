#include "simt/cuda/runtime/streams.h"

#include <utility>

#include "simt/cuda/runtime/runtime.h"

namespace warpglass::simt::cuda {

Stream& Streams::at(cudaStream_t handle) {
  if (handle == nullptr && runtime_.call.has_per_thread_stream) handle = cudaStreamPerThread;
  if (handle == nullptr || handle == cudaStreamLegacy) return legacy_;
  if (handle != cudaStreamPerThread) return created.at(handle);
  // It is a blocking stream like any other. A reset of the device ends it.
  thread_local cudaStream_t of_this_thread = nullptr;
  if (!created.all().contains(address_of(of_this_thread))) of_this_thread = create(cudaStreamDefault, 0);
  return created.at(of_this_thread);
}

cudaStream_t Streams::create(unsigned flags, int priority) {
  const Channel channel{new_id(),
                        flags == cudaStreamNonBlocking ? Channel::Kind::NonBlocking : Channel::Kind::Blocking};
  if (channel.id > 1 || channel.kind == Channel::Kind::NonBlocking) runtime_.races.expect_concurrency();
  return created.add({.channel = channel, .priority = priority});
}

void Streams::destroy(cudaStream_t handle) {
  if (const Stream& stream = created.at(handle); stream.capture && stream.capture->origin == stream.channel.id)
    abandon_capture(runtime_, std::shared_ptr(stream.capture));
  created.remove(handle);
}

void Streams::reset() {
  while (!created.all().empty()) destroy(reinterpret_cast<cudaStream_t>(created.all().begin()->first));
  events.all().clear();
}

void Streams::check_implicit_capture(const Stream& stream, bool invalidates) {
  if (stream.channel.kind != Channel::Kind::Legacy || runtime_.captures.empty()) return;
  for (const auto& [handle, other] : created.all()) {
    if (!other.capture || other.channel.kind != Channel::Kind::Blocking) continue;
    other.capture->is_invalid |= invalidates;
    reject(cudaErrorStreamCaptureImplicit, "the default stream would wait for one that is being captured");
  }
}

Tasks Streams::before_next(const Stream& stream) {
  check_implicit_capture(stream, true);
  Tasks tasks;
  if (stream.last) tasks.push_back(stream.last);
  if (stream.channel.kind == Channel::Kind::Blocking && legacy_.last) tasks.push_back(legacy_.last);
  if (stream.channel.kind == Channel::Kind::Legacy) {
    runtime_.host.gather_threads();
    for (const auto& [id, task] : after_legacy_) tasks.push_back(task);
  }
  return tasks;
}

std::shared_ptr<Task> Streams::append(Stream& stream, Work work, const Tasks& also_after) {
  Tasks after = before_next(stream);
  after.insert(after.end(), also_after.begin(), also_after.end());
  stream.last = runtime_.queue.add(std::move(work), stream.channel, std::move(after));
  if (stream.channel.kind == Channel::Kind::Legacy) after_legacy_.clear();
  if (stream.channel.kind == Channel::Kind::Blocking) after_legacy_[stream.channel.id] = stream.last;
  return stream.last;
}

std::shared_ptr<Task> Streams::submit(cudaStream_t handle, Work work, double call_ns, const Tasks& also_after) {
  Stream& stream = at(handle);
  runtime_.sign(work);
  if (stream.capture) {
    add_to_capture(stream, std::move(work));
    return nullptr;
  }
  const Tasks before = before_next(stream);
  if (work.kind != Work::Kind::Empty) runtime_.host.judge_wait(before);
  HostTime::catch_up(stream.last_call_ns);
  // A copy's latency counts from the start of its call.
  const bool starts_in_call = work.kind == Work::Kind::Copy || work.kind == Work::Kind::Prefetch;
  if (!starts_in_call) runtime_.host.spend(call_ns, stream.channel.id);
  std::shared_ptr<Task> task = append(stream, std::move(work), also_after);
  if (starts_in_call) runtime_.host.spend(call_ns, stream.channel.id);
  stream.last_call_ns = runtime_.host.now().ns;
  runtime_.queue.run({task});
  return task;
}

Work host_work(cudaHostFn_t function, void* data) {
  return {.kind = Work::Kind::Function, .call_back = [&call = pointee(function), data](cudaError_t fault) {
            if (fault == cudaSuccess) call(data);
          }};
}

void add_callback(Runtime& runtime, cudaStream_t stream, std::function<void(cudaError_t)> callback, unsigned flags) {
  if (flags != 0) reject(cudaErrorInvalidValue, "the flags of a callback must be 0");
  refuse_if_captured(runtime.streams.at(stream), "a callback cannot be captured; use cudaLaunchHostFunc");
  runtime.streams.submit(stream, {.kind = Work::Kind::Function, .call_back = std::move(callback)},
                         runtime.gpu.spec().launch_call_ns);
}

}  // namespace warpglass::simt::cuda
