// Streams and events, and the order that CUDA's manual gives their work.
#pragma once

#include <map>
#include <memory>

#include "simt/cuda/runtime/api_error.h"
#include "simt/cuda/runtime/capture.h"
#include "simt/cuda/runtime/queue/task.h"

namespace warpglass::simt::cuda {

struct Stream {
  Channel channel;
  int priority = 0;
  std::shared_ptr<Task> last;
  double last_call_ns = 0;           ///< When the call that enqueued it returned, on whichever thread.
  std::shared_ptr<Capture> capture;  ///< Where its work goes instead, while it is being captured.
  NodeList last_nodes;               ///< There.
};

struct Event {
  unsigned flags = cudaEventDefault;
  std::shared_ptr<Task> task;  ///< Null until it is recorded.
  std::uint64_t works_before = 0;
  // If it was last recorded in a capture.
  std::weak_ptr<Capture> capture;
  NodeList nodes;
};

class Streams {
 public:
  explicit Streams(Runtime& runtime) : runtime_(runtime) {}

  Stream& at(cudaStream_t handle);
  cudaStream_t create(unsigned flags, int priority);
  void destroy(cudaStream_t handle);
  /// For a branch of a graph.
  StreamId new_id() { return ++last_id_; }
  /// The device must be idle.
  void reset();

  /// What the stream's next work would wait for.
  Tasks before_next(const Stream& stream);
  /// Puts work in the stream, or in its capture, which gives null. The call takes the host `call_ns`.
  std::shared_ptr<Task> submit(cudaStream_t handle, Work work, double call_ns, const Tasks& also_after = {});
  /// Only adds it to the queue.
  std::shared_ptr<Task> append(Stream& stream, Work work, const Tasks& also_after = {});

  /// Rejects a use of the legacy default stream that would wait for one which is being captured.
  void check_implicit_capture(const Stream& stream, bool invalidates);

  Handles<cudaStream_t, Stream> created{"stream"};
  Handles<cudaEvent_t, Event> events{"event"};

 private:
  Runtime& runtime_;
  Stream legacy_;
  std::map<StreamId, std::shared_ptr<Task>> after_legacy_;  // The blocking streams' work since the legacy one's.
  StreamId last_id_ = kDefaultStream;
};

/// A host function, or a callback, which is also called after a fault.
Work host_work(cudaHostFn_t function, void* data);
void add_callback(Runtime& runtime, cudaStream_t stream, std::function<void(cudaError_t)> callback, unsigned flags);

}  // namespace warpglass::simt::cuda
