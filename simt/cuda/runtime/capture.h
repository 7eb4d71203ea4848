// The rules of stream capture, as the comments in CUDA's headers give them.
#pragma once

#include <memory>
#include <string_view>
#include <thread>

#include "simt/cuda/runtime/graph.h"

namespace warpglass::simt::cuda {

struct Event;
struct Stream;

struct Capture {
  cudaGraph_t graph = nullptr;
  cudaStreamCaptureMode mode{};
  StreamId origin = kDefaultStream;
  std::thread::id thread;
  bool is_invalid = false;
  std::vector<cudaGraphEdgeData> plain_edges;  ///< What cudaStreamGetCaptureInfo last pointed to.
};

void add_to_capture(Stream& stream, Work work);
/// Has the stream wait for an event of a capture, which it joins if it is in none.
void wait_in_capture(Stream& stream, const Event& event);
/// Ends it with no graph.
void abandon_capture(Runtime& runtime, const std::shared_ptr<Capture>& capture);

// Each of these also invalidates the capture that it conflicts with.
void refuse_if_captured(const Stream& stream, std::string_view why);
void refuse_if_captured(const Event& event);
/// For a call that no capture would see, such as cudaMalloc. The modes of the captures and of this thread may allow it.
void refuse_if_unsafe(Runtime& runtime);
void refuse_if_any_capture(Runtime& runtime);

}  // namespace warpglass::simt::cuda
