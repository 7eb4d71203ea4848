// The run for Perfetto, in Chrome's JSON trace format. docs/trace.md describes the tracks.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "simt/base/output_file.h"
#include "simt/base/units.h"
#include "simt/instruments/options.h"
#include "simt/instruments/profile/run.h"

namespace warpglass::simt {

// Cycles in here count from the launch's first, and leave its fixed overhead out.

struct TracedBlock {
  std::uint64_t block = 0;
  std::uint32_t sm = 0;
  std::uint32_t slot = 0;
  Cycles start = 0;
  Cycles end = 0;
};

/// What the whole device did from the end of the stretch before, or from cycle 0.
struct TracedStretch {
  Cycles end = 0;
  double warp_cycles = 0;
  double bytes_read = 0;
  double bytes_written = 0;
};

/// An op of a kernel's lowered program.
struct TracedOp {
  std::string text;
  SourceLine where;
  unsigned bytes = 0;  ///< Of each lane, if it accesses memory.
  unsigned instructions = 0;
};

struct TracedInstruction {
  std::uint64_t block = 0;
  std::uint32_t warp = 0;
  std::uint32_t pc = 0;
  LaneMask lanes = 0;
  std::uint32_t sm = 0;
  Cycles cycle = 0;
  std::vector<std::uint64_t> addresses;  ///< By lane; empty unless it accesses memory.
};

/// A launch or a copy.
struct TracedWork {
  TracedWork() = default;
  explicit TracedWork(const LaunchRecord& launch, std::uint64_t launch_number);
  explicit TracedWork(const CopyRecord& record);

  Label label;
  std::uint32_t stream = 0;
  double start_ns = 0;
  double duration_ns = 0;
  SourceLine caller;

  std::optional<CopyKind> copy;
  CopyRoute route = CopyRoute::Direct;
  std::uint64_t bytes = 0;
  std::uint64_t faults = 0;

  std::string kernel;
  std::uint64_t number = 0;
  LaunchConfig config;
  std::uint32_t registers = 0;
  std::uint32_t shared_bytes = 0;
  Timing timing = Timing::None;
  std::uint64_t instruction_count = 0;
  Cycles elapsed = 0;   ///< With the fixed overhead.
  TracedStretch whole;  ///< Its sums, with no end.
  // As in LaunchRecord.
  double overhead_ns = 0;
  double host_memory_ns = 0;
  double sharing_ns = 0;
  double polling_ns = 0;

  std::vector<TracedBlock> blocks;
  std::vector<TracedStretch> stretches;
  std::vector<TracedInstruction> instructions;
  std::vector<TracedOp> ops;  ///< By pc, if there are instructions.
};

struct Trace {
  static constexpr std::size_t kMostWork = 50'000;
  static constexpr std::size_t kMostHostRecords = 100'000;
  static constexpr std::size_t kMostBlocks = 200'000;
  static constexpr std::size_t kMostStretches = 100'000;
  static constexpr std::size_t kMostInstructions = 100'000;

  /// What the latest launch became; null if it was left out.
  TracedWork* latest_launch() { return launches_left_out == 0 ? &work.back() : nullptr; }
  void add(const LaunchRecord& launch, std::uint64_t number);
  void add(const CopyRecord& copy);
  void add(const HostRecord& record);
  /// Adds the trace of another process, as far as the limits allow.
  void append(Trace later, double delay_ns, std::uint64_t launches_before);

  std::vector<TracedWork> work;  ///< In the order in which it was enqueued.
  std::vector<HostRecord> host;
  std::uint64_t launches_left_out = 0;
  std::size_t block_count = 0;
  std::size_t stretch_count = 0;
  std::size_t instruction_count = 0;
  std::uint64_t blocks_left_out = 0;  ///< Of those that were timed.
  std::uint64_t instructions_left_out = 0;
  bool any_warp_chosen = false;
  std::unique_ptr<OutputFile> warp_log;
};

/// Without `run.trace` it has only what the run lists.
std::string trace_text(const Run& run);

/// Sentences on what the trace's limits made it leave out.
std::vector<std::string> trace_omissions(const Run& run);

// These do nothing unless the options ask for the file.
void write_trace(const Run& run, const SimulationOptions& options);
void finish_warp_log(const Run& run, const SimulationOptions& options);

/// The launch's number follows.
inline constexpr std::string_view kWarpLogLineStart = R"({"format":1,"launch":)";

/// Copies the log of one process into that of the whole run, with its launches numbered from `launches_before`.
void append_warp_log(OutputFile& log, const std::filesystem::path& part, std::uint64_t launches_before);

/// In quotes, for JSON. Bytes that are not UTF-8 become U+FFFD.
std::string json_quoted(std::string_view text);

/// "[7,0,0]"
std::string json_triple(Dim3 value);

}  // namespace warpglass::simt
