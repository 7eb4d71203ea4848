#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "simt/arch/counters.h"
#include "simt/arch/occupancy.h"
#include "simt/exec/access_pattern.h"
#include "simt/exec/device_memory.h"
#include "simt/exec/executable.h"
#include "simt/exec/progress_listener.h"
#include "warpglass/instrument.h"

namespace warpglass::simt::exec {

class Block;
class Lockstep;
class Warp;

/// What one host thread counts and remembers during a launch. Nothing in it changes a result.
struct Worker {
  struct Passes {
    std::uint64_t warps = 0;
    std::uint64_t threads = 0;
  };

  /// So many warps, with so many active threads in all, have run the ops from `first` up to `end`.
  void count(Pc first, Pc end, unsigned warps, unsigned threads) {
    pass_changes[first].warps += warps;
    pass_changes[first].threads += threads;
    pass_changes[end].warps -= warps;
    pass_changes[end].threads -= threads;
  }

  /// An op's guard has turned off some lanes of warps whose other lanes ran it.
  void count_split(const Step& step, unsigned idle_lanes, unsigned scattered_warps) {
    lines[step.line][Counter::GuardedIdleLanes] += std::uint64_t{idle_lanes} * step.cost.instructions();
    lines[step.line][Counter::ScatteredSplits] += scattered_warps;
  }

  unsigned index = 0;
  /// A segment of ops is counted at its two ends: this holds each op's count less that of the op before.
  std::vector<Passes> pass_changes;
  std::vector<std::uint64_t> guarded_off;  ///< Lanes, by op.
  std::vector<Counters> lines;
  std::vector<AccessPattern> patterns;
  std::shared_ptr<Block> block;  ///< For blocks that run from start to end on this thread.
  std::shared_ptr<Lockstep> lockstep;
};

/// Serves a launch's calls of the device runtime. They commit, so they come one at a time.
class RuntimeCalls {
 public:
  virtual ~RuntimeCalls() = default;
  virtual void serve(const Step& step, Warp& warp, LaneMask lanes) = 0;
};

/// What a launch takes from its device.
struct Environment {
  const DeviceSpec& device;
  DeviceMemory& memory;
  std::atomic<bool>& interrupted;
  std::uint64_t max_instructions = 0;
  unsigned threads = 1;
  std::uint32_t stack_bytes = 32 << 10;  ///< Of a thread, for the calls that were not inlined.
  Cycles clock = 0;                      ///< When the launch starts.
  std::vector<Instrument*> instruments;
  Journal* journal = nullptr;
  std::uint64_t most_blocks = ~std::uint64_t{0};  ///< The rest of the grid does not run.
  ProgressListener* progress = nullptr;
  RuntimeCalls* runtime = nullptr;
  /// For a kernel that polls global memory: lets the host and other streams go on while no block finishes. It is told
  /// whether only they can change anything, and returns false if they never will.
  const std::function<bool(bool is_stuck)>* yield = nullptr;
  /// An access to the pool's memory must lie within one of its tensors, and not merely within the allocation.
  bool sees_tensors = false;
};

/// One launch: what all its blocks share. While they run, they change it only through its member functions.
class Grid {
 public:
  Grid(const Executable& code, const LaunchConfig& launch, const Occupancy& resident,
       std::span<const std::byte> parameters, const Environment& surroundings);
  ~Grid();

  [[nodiscard]] std::uint64_t block_count() const { return std::min(config.grid.volume(), environment.most_blocks); }
  [[nodiscard]] std::uint32_t warps_per_block() const { return thread_indices.size(); }
  /// Those that are threads of the block.
  [[nodiscard]] LaneMask lanes_of(std::uint32_t warp) const {
    const std::uint64_t threads = config.block.volume() - std::uint64_t{warp} * kWarpSize;
    return threads >= kWarpSize ? kAllLanes : isa::kLaneBits[threads] - 1;
  }

  /// That of the calling thread.
  Worker& worker();
  /// From an op that commits: no access may go on reaching this allocation, which is about to be freed.
  void forget_allocation(DeviceAddress address);
  /// Ends the message of a stack overflow.
  [[nodiscard]] std::string about_stack_limit() const;
  /// The counts so far, by Program::lines.
  [[nodiscard]] std::vector<Counters> line_counters() const;

  /// Keeps what a block printed.
  void keep_output(std::uint64_t block, std::string& text);
  /// In block order, and only up to a block that failed.
  [[nodiscard]] std::string output() const;

  /// Keeps the error of the lowest block, so that it is the same whichever thread ran what.
  void fail_block(std::uint64_t block, const KernelError& error);
  [[nodiscard]] bool failed_before(std::uint64_t block) const {
    return failed_block_.load(std::memory_order_relaxed) < block;
  }
  [[nodiscard]] bool interrupted() const { return environment.interrupted.load(std::memory_order_relaxed); }
  void stop_if_interrupted() const;
  /// Throws the error that was kept, if any.
  void rethrow() const;

  const Executable& executable;
  const Program& program;
  const LaunchConfig config;
  const Occupancy occupancy;
  const Environment environment;
  const bool runs_in_lockstep;                  ///< Where it is not timed.
  std::uint64_t blocks_to_run = block_count();  ///< Whoever runs only some says so here, for the progress bar.

  std::vector<std::uint32_t> bank;                        ///< Launch constants, then parameters.
  std::vector<isa::Lanes> constants;                      ///< Program::constants in every lane, last first.
  std::vector<std::array<isa::Lanes, 3>> thread_indices;  ///< By warp.
  std::vector<const Allocation*> tensors;                 ///< By op, if it sees them; see pointer_origins.h.
  std::vector<SharedVariable> shared_variables;
  std::uint32_t shared_bytes = 0;
  std::uint32_t stack_bytes = 0;
  std::uint32_t local_bytes = 0;  ///< The most that a thread may use, with that stack.
  std::mutex atomics;             ///< For those that do not commit.

 private:
  std::vector<Worker> workers_;
  std::mutex mutex_;
  std::map<std::uint64_t, std::string> output_;
  std::size_t output_bytes_ = 0;
  std::optional<KernelError> error_;
  std::atomic<std::uint64_t> failed_block_ = ~std::uint64_t{0};
};

}  // namespace warpglass::simt::exec
