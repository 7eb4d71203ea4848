#include "simt/cuda/runtime/capture.h"

#include <algorithm>
#include <set>
#include <utility>

#include "simt/cuda/runtime/runtime.h"

namespace warpglass::simt::cuda {
namespace {

thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

void require_mode(cudaStreamCaptureMode mode) {
  if (static_cast<unsigned>(mode) > cudaStreamCaptureModeRelaxed)
    reject(cudaErrorInvalidValue, "the mode is not a cudaStreamCaptureMode");
}

void require_valid(const Capture& capture) {
  if (capture.is_invalid) reject(cudaErrorStreamCaptureInvalidated, "an earlier call has invalidated the capture");
}

[[noreturn]] void invalidate(Capture& capture, cudaError_t code, std::string_view why) {
  capture.is_invalid = true;
  reject(code, "{}", why);
}

void stop_capturing(Runtime& runtime, const std::shared_ptr<Capture>& capture) {
  for (auto& [handle, stream] : runtime.streams.created.all()) {
    if (stream.capture != capture) continue;
    stream.capture.reset();
    stream.last_nodes.clear();
  }
  std::erase(runtime.captures, capture);
}

/// Whether every node of the capture comes before these, or is one of them.
bool is_joined(const Capture& capture, NodeList last) {
  std::set<cudaGraphNode_t> reached;
  while (!last.empty()) {
    cudaGraphNode_t node = last.back();
    last.pop_back();
    if (reached.insert(node).second) std::ranges::copy(graphs().nodes.at(node).after, std::back_inserter(last));
  }
  return reached.size() == graphs().drafts.at(capture.graph).size();
}

cudaStreamCaptureStatus capture_status(Runtime& runtime, const Stream& stream) {
  runtime.streams.check_implicit_capture(stream, false);
  if (!stream.capture) return cudaStreamCaptureStatusNone;
  return stream.capture->is_invalid ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive;
}

cudaGraph_t end_capture(Runtime& runtime, Stream& stream) {
  const std::shared_ptr<Capture> capture = stream.capture;
  if (!capture) reject(cudaErrorIllegalState, "the stream is not being captured");
  if (capture->origin != stream.channel.id)
    invalidate(*capture, cudaErrorStreamCaptureUnmatched, "the capture began in another stream");
  if (capture->mode != cudaStreamCaptureModeRelaxed && capture->thread != std::this_thread::get_id())
    invalidate(*capture, cudaErrorStreamCaptureWrongThread, "the capture began on another thread");
  if (capture->is_invalid || !is_joined(*capture, stream.last_nodes)) {
    abandon_capture(runtime, capture);
    require_valid(*capture);
    reject(cudaErrorStreamCaptureUnjoined, "this stream has not waited for the work of another in its capture");
  }
  stop_capturing(runtime, capture);
  return capture->graph;
}

}  // namespace

void add_to_capture(Stream& stream, Work work) {
  require_valid(*stream.capture);
  stream.last_nodes = {graphs().add_node(stream.capture->graph, std::move(work), stream.last_nodes)};
}

void wait_in_capture(Stream& stream, const Event& event) {
  const std::shared_ptr<Capture> capture = event.capture.lock();
  if (!capture) {
    if (!event.task) return;
    invalidate(*stream.capture, cudaErrorStreamCaptureIsolation,
               "the event was recorded outside the capture, which needs cudaEventWaitExternal");
  }
  if (stream.channel.kind == Channel::Kind::Legacy)
    invalidate(*capture, cudaErrorStreamCaptureImplicit, "the default stream cannot join a capture");
  if (stream.capture && stream.capture != capture) {
    capture->is_invalid = true;
    invalidate(*stream.capture, cudaErrorStreamCaptureMerge, "the event is of another capture");
  }
  require_valid(*capture);
  stream.capture = capture;
  for (cudaGraphNode_t node : event.nodes) {
    if (std::ranges::count(stream.last_nodes, node) == 0) stream.last_nodes.push_back(node);
  }
}

void abandon_capture(Runtime& runtime, const std::shared_ptr<Capture>& capture) {
  stop_capturing(runtime, capture);
  graphs().destroy(capture->graph);
}

void refuse_if_captured(const Stream& stream, std::string_view why) {
  if (stream.capture) invalidate(*stream.capture, cudaErrorStreamCaptureUnsupported, why);
}

void refuse_if_captured(const Event& event) {
  if (const auto capture = event.capture.lock())
    invalidate(*capture, cudaErrorCapturedEvent, "the event was last recorded in a stream that is being captured");
}

void refuse_if_unsafe(Runtime& runtime) {
  for (const auto& capture : runtime.captures) {
    const bool forbids =
        capture->thread == std::this_thread::get_id()
            ? capture->mode != cudaStreamCaptureModeRelaxed && thread_mode != cudaStreamCaptureModeRelaxed
            : capture->mode == cudaStreamCaptureModeGlobal && thread_mode == cudaStreamCaptureModeGlobal;
    if (forbids) {
      invalidate(*capture, cudaErrorStreamCaptureUnsupported,
                 "a stream is being captured, and this call cannot be. Make it before cudaStreamBeginCapture");
    }
  }
}

void refuse_if_any_capture(Runtime& runtime) {
  for (const auto& capture : runtime.captures) capture->is_invalid = true;
  if (!runtime.captures.empty())
    reject(cudaErrorStreamCaptureUnsupported, "it would wait for a stream that is being captured");
}

extern "C" {

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return api([&](Runtime& runtime) {
    Stream& stream = runtime.streams.at(handle);
    require_mode(mode);
    if (stream.channel.kind == Channel::Kind::Legacy)
      reject(cudaErrorStreamCaptureUnsupported, "the default stream cannot be captured");
    if (stream.capture) reject(cudaErrorIllegalState, "the stream is already being captured");
    stream.capture = runtime.captures.emplace_back(std::make_shared<Capture>(
        Capture{graphs().drafts.add({}), mode, stream.channel.id, std::this_thread::get_id()}));
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return api([&](Runtime& runtime) {
    pointee(graph) = nullptr;
    *graph = end_capture(runtime, runtime.streams.at(stream));
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return api([&](Runtime& runtime) { pointee(status) = capture_status(runtime, runtime.streams.at(stream)); });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* id,
                                     cudaGraph_t* graph, const cudaGraphNode_t** after, const cudaGraphEdgeData** edges,
                                     size_t* count) {
  return api([&](Runtime& runtime) {
    const Stream& stream = runtime.streams.at(handle);
    pointee(status) = capture_status(runtime, stream);
    if (*status != cudaStreamCaptureStatusActive) return;
    if (id != nullptr) *id = address_of(stream.capture->graph).value;  // Handles are never reused.
    if (graph != nullptr) *graph = stream.capture->graph;
    if (after != nullptr) *after = stream.last_nodes.data();
    if (count != nullptr) *count = stream.last_nodes.size();
    if (edges == nullptr) return;
    stream.capture->plain_edges.resize(stream.last_nodes.size());
    *edges = stream.capture->plain_edges.data();
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return api([&](Runtime&) {
    require_mode(pointee(mode));
    std::swap(*mode, thread_mode);
  });
}

}  // extern "C"
}  // namespace warpglass::simt::cuda
