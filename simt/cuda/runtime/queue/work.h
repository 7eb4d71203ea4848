#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "simt/gpu/timeline.h"
#include "simt/gpu/touch.h"
#include "simt/gpu/work_records.h"

namespace warpglass::simt::cuda {

class Runtime;
struct GraphStep;

/// What a program puts in a stream or in a node of a graph.
struct Work {
  enum class Kind : std::uint8_t { Empty, Kernel, Copy, Fill, Prefetch, Allocate, Free, Function, Graph, Record, Wait };

  Kind kind = Kind::Empty;
  /// Adds what it touches to the device's submission.
  std::function<void(Runtime&, StreamId)> run;
  /// In place of that, for a host function. It is given the device's fault, if there is one.
  std::function<void(cudaError_t)> call_back;

  // Of a kernel.
  bool may_wait = false;  ///< It polls global memory.
  /// Finds out later what it has touched of device memory. Empty if that depends on data.
  std::function<std::vector<Touch>(Runtime&)> find_touches;

  // Only graphs have these.
  std::shared_ptr<const std::vector<GraphStep>> steps;
  cudaEvent_t event = nullptr;

  std::string name;   ///< "kernel fill", or that of the call.
  SourceLine caller;  ///< The line that made it.
  Label label;
  std::optional<std::uint64_t> pool_version;  ///< When it was made; see torch_pool.h.
  std::uint32_t correlation = 0;              ///< As in Submission.
};

/// Where work was enqueued, as far as the cure for a race depends on it.
struct Channel {
  enum class Kind : std::uint8_t { Legacy, Blocking, NonBlocking, Graph };

  StreamId id = kDefaultStream;
  Kind kind = Kind::Legacy;
  SourceLine idle_wait;  ///< Where the stream waited for an event that had not been recorded, if it has.
};

}  // namespace warpglass::simt::cuda
