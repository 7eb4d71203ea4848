#pragma once

#include <map>
#include <string>
#include <vector>

#include "simt/exec/block.h"
#include "simt/instruments/check/launch_state.h"
#include "simt/instruments/check/value_flow.h"

namespace warpglass::simt::check {

/// Follows every value of a block, as MemorySanitizer does, to find overruns of local variables and undefined values
/// that matter: those that reach global memory, an address, a branch or a printf. Merely copying one is no bug.
class ValueCheck {
 public:
  ValueCheck(LaunchState& launch, const exec::Block& block);

  void start();
  /// Just before the op takes effect. An overrun is thrown as a fault.
  void executing(const exec::Warp& warp, Pc pc, LaneMask lanes);
  void shuffle(const exec::Warp& warp, std::span<const exec::Path> paths) {
    warps_[warp.index].registers.shuffle(warp, paths);
  }
  /// After `executing`, for a word of a load. It becomes a finding, with this message, only if the value matters.
  void loaded_unwritten(const exec::Warp& warp, Pc pc, unsigned lane, unsigned word, std::string message);

 private:
  struct Variable {
    std::string name;
    ArrayShape shape;
    std::uint32_t bytes = 0;
    bool has_structs = false;
  };
  /// Lanes that took a branch on an undefined value, until they rejoin. All that the branch sets is undefined too.
  struct Detour {
    Undefined condition;
    Pc branch = 0;
    Pc join = 0;
  };
  struct WarpState {
    RegisterShadows registers;
    MemoryShadow local;
    std::vector<Detour> detours;
  };

  const Variable& variable_at(const exec::Warp& warp, Pc pc, unsigned lane);
  void declare(const exec::Warp& warp, Pc pc, LaneMask lanes);
  void access(const exec::Warp& warp, Pc pc, LaneMask lanes, Undefined guard);
  void transfer(const exec::Warp& warp, const Op& op, LaneMask lanes, MemoryShadow& memory, std::uint32_t address,
                const Undefined& also);
  void check_bounds(const exec::Warp& warp, const Op& op, unsigned lane, const Provenance& pointer,
                    std::uint32_t address) const;
  void branch(const exec::Warp& warp, Pc pc, const Undefined& condition);
  void rejoin(WarpState& state, Pc pc) const;
  void print(const exec::Warp& warp, Pc pc, LaneMask lanes);
  void report(const exec::Warp& warp, Pc pc, const Undefined& value, const char* effect);

  LaunchState& launch_;
  const std::vector<Op>& ops_;
  const exec::Block& block_;
  std::vector<WarpState> warps_;
  MemoryShadow shared_;  // Its values are the same in every lane.
  std::map<Pc, Variable> variables_;
  std::map<std::pair<Pc, unsigned>, std::string> unwritten_loads_;  // The latest message, by op and thread.
};

}  // namespace warpglass::simt::check
