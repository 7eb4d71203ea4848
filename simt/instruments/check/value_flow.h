// How the shadows of an op's sources become those of its results.
#pragma once

#include <vector>

#include "simt/exec/warp.h"
#include "simt/instruments/check/value_shadow.h"

namespace warpglass::simt::check {

inline unsigned source_count(const Op& op) { return op.operand_count - op.result_count; }

/// The shadows of one warp's registers.
class RegisterShadows {
 public:
  void reset(const Program& program);

  ValueShadow& word(isa::Slot slot) { return words_[slot]; }
  [[nodiscard]] const ValueShadow& source(const Op& op, unsigned index) const;
  [[nodiscard]] Undefined guard(const Op& op) const { return predicates_[op.guard >> 1].undefined; }
  ValueShadow& result(const Op& op, unsigned index);

  /// For an op that works on registers alone.
  void compute(const exec::Warp& warp, Pc pc, LaneMask lanes);
  /// For the paths that meet at a shuffle.
  void shuffle(const exec::Warp& warp, std::span<const exec::Path> paths);

 private:
  [[nodiscard]] Undefined undefined_among(const Op& op, unsigned first, unsigned end) const;
  [[nodiscard]] Undefined undefined_result(const exec::Warp& warp, const Op& op, LaneMask lanes) const;
  void select(const exec::Warp& warp, const Op& op, LaneMask lanes);

  std::vector<ValueShadow> words_;
  std::vector<ValueShadow> predicates_;
};

}  // namespace warpglass::simt::check
