// Under `warpglass run`, each process that simulates leaves its messages and its run in a folder, and the command
// reports them when the program ends. So there is one report however many processes there were, and a test runner
// that has captured standard error cannot swallow it.
#pragma once

#include <string_view>

#include "simt/core/options.h"
#include "simt/core/terminal.h"
#include "simt/cuda/process.h"
#include "simt/profile/run.h"

namespace warpglass::simt::cuda {

/// Gives the user a message, through `warpglass run` or else on standard error.
void tell(std::string_view text);
Painter told_painter();

/// Has `warpglass run` say so if this process never makes its final handover.
void promise_hand_over();

/// Replaces what this process left before. Returns false if no `warpglass run` is there to take it.
/// After the final one, the process writes the outputs itself.
bool hand_over(const Run& run, const SimulationOptions& options, bool is_final);

/// Whether a `warpglass run` is there to take what this process simulates.
bool is_gathered();

/// For devices other than the runtime's, of which a process may have many. Each call adds to what it left before.
void hand_over_part(const Run& run, const DeviceOptions& device);

/// Whether the device was only asked about.
bool is_blank(const Run& run);

/// The side of `warpglass run`. Processes that start while it exists hand over to it.
class Gathering {
 public:
  explicit Gathering(SimulationOptions options);

  /// Prints the messages and the summary. Writes the outputs, unless a single process has already written them all.
  void report();

 private:
  SimulationOptions options_;
  Run whole_;
  TemporaryFolder folder_;
};

}  // namespace warpglass::simt::cuda
