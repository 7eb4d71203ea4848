#pragma once

#include <set>

#include "simt/cuda/runtime/api_error.h"
#include "simt/cuda/tool_session.h"
#include "simt/instruments/instrumented_gpu.h"

namespace warpglass::simt::cuda {

/// Tells `ncu` or `compute-sanitizer` of this process's launches and failed calls. See simt/cuda/tool_session.h.
class ToolReporter final : public Instrument {
 public:
  explicit ToolReporter(InstrumentedGpu& gpu);

  void launch_starting(Launch& /*launch*/) override {}
  void launch_ended(Launch& launch) override;
  void call_failed(std::string_view call, const ApiError& error, const SourceLine& caller);
  void set_profiling(bool is_on);
  /// Whether the tool has all that it wants, and would have the program end.
  [[nodiscard]] bool ends_program() const { return filter_ && filter_->ends_program(); }

 private:
  InstrumentedGpu& gpu_;
  std::optional<LaunchFilter> filter_;
  std::set<std::pair<std::string, SourceLine>> flaws_;
};

}  // namespace warpglass::simt::cuda
