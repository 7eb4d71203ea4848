#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "simt/gpu/touch.h"

namespace warpglass::simt {

/// A launch that polls global memory, and in which no block is finishing.
struct Stall {
  bool is_stuck = false;  ///< Only others can let it go on. Otherwise it may just be slow.
  bool has_signalled_host = false;
  std::function<bool()> has_news;  ///< Whether anything that it polls has changed since.
};

/// What the CUDA runtime says of the launches and copies that it is about to ask for.
struct Submission {
  SourceLine caller;
  std::uint32_t correlation = 0;  ///< The number that a profiler within the program has given the call.
  bool is_graph_node = false;
  /// The tensors of the memory's pool are those that there were when the program asked for the work.
  bool knows_tensors = false;
  /// Launches run to their end, and leave an interrupt to the first one without this.
  bool defers_interrupt = false;
  /// Launches add what they touch of the host's memory. Without this, reaching that costs them nothing.
  std::vector<Touch>* touches = nullptr;
  bool wants_device_touches = false;
  /// Lets other work run, which may replace this submission. Returns the time at which the launch goes on, or nothing
  /// if it would wait for ever.
  std::function<std::optional<double>(const Stall&)> set_aside;
};

}  // namespace warpglass::simt
