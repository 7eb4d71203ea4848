// How `ncu` and `compute-sanitizer` learn what a run does not keep: any launch that they choose, however late, and each
// call that fails. The tool says what it wants through the environment, and each process adds its events to one file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "simt/cuda/launch_filter.h"
#include "warpglass/simt_types.h"

namespace warpglass::simt::cuda {

struct ProcessStarted {
  int process = 0;
  std::string program;
};

struct LaunchProfiled {
  int process = 0;
  std::string kernel;  ///< As the run names it.
  std::string mangled_name;
  LaunchConfig config;
  std::uint32_t stream = 0;
  Timing timing = Timing::None;
  std::string limit;  ///< What held it back, in a sentence. Empty if it was not timed.
  Metrics metrics;
};

/// The first launch of a kernel that has a finding at that line.
struct LaunchFlawed {
  std::string kernel;
  SourceLine where;
  std::string mangled_name;
  SourceLine caller;
};

struct CallFailed {
  std::string call;
  int code = 0;
  std::string code_name;
  std::string code_text;
  std::string cause;  ///< Empty if it only passes on a kernel's fault.
  SourceLine caller;
  std::size_t findings_before = 0;  ///< In the process's run.
};

using ToolEvent = std::variant<ProcessStarted, LaunchProfiled, LaunchFlawed, CallFailed>;

/// The tool's side. Processes that start while it exists report to it, and leave their exit status as it is whatever
/// the checkers find.
class ToolSession {
 public:
  explicit ToolSession(const std::optional<LaunchChoice>& launches = std::nullopt);
  [[nodiscard]] std::vector<ToolEvent> events() const;

 private:
  TemporaryFolder folder_;
};

// The program's side.
bool is_under_tool();
/// Nothing unless the tool profiles.
std::optional<LaunchChoice> launches_wanted_by_tool();
void tell_tool(const ToolEvent& event);

}  // namespace warpglass::simt::cuda
