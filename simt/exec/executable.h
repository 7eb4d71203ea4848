#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "simt/arch/counters.h"
#include "simt/compile/program.h"

namespace warpglass::simt::exec {

class Memos;

/// An op with the handler for this host.
struct Step : Op {
  isa::Handler execute = nullptr;
  isa::Handler execute_any = nullptr;  ///< Of a memory access, for what `execute` finds unusual.
  /// Ops from this one up to there need nothing but their handlers. Equals this op's own pc if it needs more.
  Pc plain_end = 0;
  Pc pc = 0;
  std::uint32_t pattern = 0;  ///< Of a memory access: an index into Worker::patterns.
  /// Whether it may meet an access of another block, and so must run at a fixed point in the order of all blocks.
  bool commits = false;
  bool polls = false;                 ///< It commits in a loop, and has a result.
  bool has_value = true;              ///< If not, it is counted and its addresses are checked, but no data moves.
  bool spans_warps = false;           ///< As its handler does.
  bool is_syncthreads = false;        ///< A barrier of the whole block, with no vote.
  bool commutes = false;              ///< An atomic that need not commit, since its order cannot show.
  bool held_when_timed = false;       ///< What it does depends on the cycle in which it issues.
  std::optional<Counter> arithmetic;  ///< Where its floating-point instructions count.
};

struct Executable {
  explicit Executable(Program lowered);

  /// The same kernel, but it computes only what its addresses and branches depend on, and prints nothing.
  [[nodiscard]] const Executable& without_values() const;
  /// Likewise, for a launch that is not steered by what it stores in global memory itself. It stores nothing there.
  [[nodiscard]] const Executable& without_stores() const;

  /// What that host thread has learnt of blocks of this size in lockstep.
  [[nodiscard]] std::shared_ptr<Memos> memos(Dim3 block, unsigned worker) const;

  Program program;
  std::vector<Step> steps;
  std::uint32_t memory_steps = 0;
  bool commits = false;  ///< Whether any step does.
  bool holds = false;    ///< Whether any step commits, or is held when timed.
  bool reads_clock = false;
  bool calls_runtime = false;          ///< It may allocate, free or launch, so it cannot be run again without values.
  bool polls = false;                  ///< It reads an atomic or volatile value in a loop.
  bool waits_on_other_blocks = false;  ///< Likewise, in global memory.
  /// Nothing but a race, or an op that commits, can show in which order the warps of a block run.
  bool suits_lockstep = false;
  /// What it does may depend on which warp comes first, or on which SM a block gets.
  bool depends_on_schedule = false;

 private:
  mutable std::mutex mutex_;
  mutable std::map<std::pair<unsigned, Dim3>, std::shared_ptr<Memos>> memos_;
  mutable std::unique_ptr<Executable> without_values_;
  mutable std::unique_ptr<Executable> without_stores_;
};

}  // namespace warpglass::simt::exec
