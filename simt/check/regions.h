#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "simt/lower/program.h"

namespace warpglass::simt::check {

/// The branches by which a thread can pass a barrier or a warp-wide instruction by, and go on working.
/// A branch that leads straight to the kernel's end is not one: threads that have exited are not waited for.
class Regions {
 public:
  explicit Regions(const Program& program);

  [[nodiscard]] bool is_bypass(Pc branch) const { return is_bypass_[branch]; }
  [[nodiscard]] std::span<const Pc> bypasses_of(Pc pc) const;

 private:
  std::vector<bool> is_bypass_;
  std::unordered_map<Pc, std::vector<Pc>> bypasses_;
};

}  // namespace warpglass::simt::check
