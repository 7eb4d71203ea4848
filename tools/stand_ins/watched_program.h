// What `ncu` and `compute-sanitizer` share: running a program, and writing what they say of it.
#pragma once

#include <functional>

#include "simt/cuda/tool_session.h"
#include "simt/instruments/options.h"
#include "simt/instruments/profile/run.h"
#include "tools/stand_ins/stand_ins.h"

namespace warpglass::stand_ins {

struct WatchedProgram {
  simt::Run run;
  std::vector<simt::cuda::ToolEvent> events;
  int status = 0;  ///< The program's own, unless it hung or used what we lack.
};

/// As `warpglass run` does, but prints no summary. `command` is the program and its arguments.
WatchedProgram run_watched(const Words& command, const simt::SimulationOptions& options,
                           const std::optional<simt::cuda::LaunchChoice>& launches = std::nullopt);

/// Where a tool's own text goes: standard output, or what --log-file names.
class ToolLog {
 public:
  /// `name` is empty, "stdout", "stderr" or a file, in which %p is the number of this process.
  explicit ToolLog(std::string name);

  /// To a stream at once, and to a file in finish().
  void write(std::string_view text);
  void finish() const;

 private:
  std::string file_;
  std::FILE* stream_ = nullptr;
  std::string text_;
};

}  // namespace warpglass::stand_ins
