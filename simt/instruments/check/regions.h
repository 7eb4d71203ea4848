#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "simt/compile/program.h"

namespace warpglass::simt::check {

/// A branch with a barrier or a warp-wide instruction on one of its sides, before they join.
struct Bypass {
  /// Whether a thread that comes to this store after the branch has passed the join, and so did not just return.
  [[nodiscard]] bool is_sequel(Pc store, std::uint32_t line) const;

  Pc branch = 0;
  std::vector<Pc> stores;           ///< Those before the join, sorted.
  std::uint32_t merged_line = ~0U;  ///< The line that falls to code after the join that has none of its own.
  bool in_loop = false;             ///< The join leads back to the branch.
  bool prints = false;              ///< A printf follows the join.
};

class Regions {
 public:
  explicit Regions(const Program& program);

  /// Null if the op is no such branch.
  [[nodiscard]] const Bypass* bypass_at(Pc pc) const { return bypass_at_[pc].get(); }
  /// Those around a barrier or warp-wide instruction.
  [[nodiscard]] std::span<const Bypass* const> bypasses_of(Pc pc) const;

 private:
  std::vector<std::unique_ptr<Bypass>> bypass_at_;
  std::unordered_map<Pc, std::vector<const Bypass*>> bypasses_of_;
};

}  // namespace warpglass::simt::check
