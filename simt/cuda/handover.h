// Under `warpglass run`, each process that simulates leaves its messages and its run in a folder, and the command
// reports them when the program ends. So there is one report however many processes there were, and a test runner
// that has captured standard error cannot swallow it.
#pragma once

#include <string_view>

#include "simt/base/terminal.h"
#include "simt/cuda/process.h"
#include "simt/instruments/options.h"
#include "simt/instruments/profile/run.h"

namespace warpglass::simt::cuda {

inline constexpr const char* kHandoverVariable = "WARPGLASS_HANDOVER_FOLDER";

/// Follows FILE:LINE in a message, once a signal has ended a program in its host code.
inline constexpr std::string_view kCrashNote = ": note: the program crashed here";

/// Gives the user a message, through `warpglass run` or else on standard error.
void tell(std::string_view text);
Painter told_painter();

/// Has `warpglass run` say so if this process never makes its final handover.
void promise_hand_over();

/// The same options, but that under `warpglass run` the warp log goes where the command collects it.
SimulationOptions options_for_recording(SimulationOptions options);

/// Leaves the run so far, in case this process never ends in good order. Does nothing outside `warpglass run`.
void hand_over(const Run& run, const SimulationOptions& options);

/// When the process ends: hands the run over for the last time, or else prints its summary and writes its files.
void deliver_run(const Run& run, const SimulationOptions& options);

/// Whether a `warpglass run` is there to take what this process simulates.
bool is_gathered();

/// For devices other than the runtime's, of which a process may have many. Each call adds to what it left before.
void hand_over_part(const Run& run, const DeviceOptions& device);

/// The side of `warpglass run`. Processes that start while it exists hand over to it.
class Gathering {
 public:
  explicit Gathering(SimulationOptions options);

  /// Prints the messages and the summary, and writes the files. `partial_reason` says what cut the program short, if
  /// anything did. Without `writes_files`, they are written only if some process has left a run.
  void report(const std::string& partial_reason, bool writes_files);
  /// What report() has put together.
  [[nodiscard]] const Run& whole() const { return whole_; }

  bool prints_summary = true;

 private:
  /// What one process left.
  struct Part {
    std::filesystem::path run;
    std::uint64_t launches_before = 0;
  };

  void join_warp_logs(const std::vector<Part>& parts) const;

  SimulationOptions options_;
  Run whole_;
  TemporaryFolder folder_;
};

}  // namespace warpglass::simt::cuda
