#pragma once

#include <deque>
#include <map>

#include "simt/gpu/launch.h"
#include "simt/instruments/trace/trace.h"
#include "simt/instruments/warp_choice.h"
#include "simt/timing/issue.h"

namespace warpglass::simt {

/// Follows the chosen warps of one launch. Execution gives an instruction's mask and addresses, and the timing model
/// its cycle; either may come first.
class WarpTracer : public Instrument {
 public:
  /// Writes to the trace's log, if it has one. Only if `keeps` does it hold instructions for the trace itself.
  WarpTracer(const Launch& launch, const WarpChoice& choice, Trace& trace, bool keeps);

  [[nodiscard]] bool follows_block(std::uint64_t block) const override { return choice_.blocks.admits(block); }
  void executing(const WarpOp& executed) override;

  [[nodiscard]] bool follows_sm(std::uint32_t /*sm*/) const override { return true; }
  void issued(const timing::Issue& issue) override;
  void block_ended(const BlockSpan& span) override;

  /// After a fault: logs what was executed and never issued, which ends with the instruction at fault.
  void flush();
  void move_into(TracedWork& work);

 private:
  struct Pending {
    std::deque<TracedInstruction> executed;
    std::deque<Cycles> issued;
    Cycles untimed_clock = 0;  ///< The warp's machine instructions so far.
  };

  void pair_up(Pending& warp);
  void emit(TracedInstruction& instruction, bool has_cycle);
  void log(const TracedInstruction& instruction, bool has_cycle);

  const WarpChoice& choice_;
  Trace& trace_;
  bool keeps_;
  bool timed_;
  Dim3 grid_;
  std::string launch_members_;
  std::vector<TracedOp> ops_;
  std::vector<std::string> op_members_;
  std::map<std::pair<std::uint64_t, std::uint32_t>, Pending> pending_;  ///< By block and warp.
  std::vector<TracedInstruction> kept_;
};

}  // namespace warpglass::simt
