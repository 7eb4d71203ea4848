#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "simt/exec/access_pattern.h"

namespace warpglass::simt::check {

/// Consecutive lanes that access consecutive elements.
struct LaneRun {
  std::uint32_t offset = 0;  ///< From the access's lowest address.
  std::uint16_t bytes = 0;
  std::uint16_t lane = 0;
};

/// An access as runs, which the checkers take whole.
class Shape {
 public:
  /// With `thin`, only the first and the last of neighbouring lanes on one address are kept.
  void assign(const exec::AccessPattern& pattern, unsigned bytes, bool thin);

  [[nodiscard]] bool describes(const exec::AccessPattern& pattern) const {
    return lanes_ == pattern.lanes && std::memcmp(&offsets_, &pattern.offsets, sizeof offsets_) == 0;
  }
  [[nodiscard]] std::span<const LaneRun> runs() const { return {runs_.data(), size_}; }

 private:
  isa::Lanes offsets_{};
  LaneMask lanes_ = 0;
  std::uint32_t size_ = 0;
  std::array<LaneRun, kWarpSize> runs_;
};

/// The first few shapes of one instruction. Most have no more.
class KnownShapes {
 public:
  /// A shape that lasts as long as this object, or null if there is no room for it.
  const Shape* find(const exec::AccessPattern& pattern, unsigned bytes, bool thin) {
    return last_ != nullptr && last_->describes(pattern) ? last_ : search(pattern, bytes, thin);
  }

 private:
  const Shape* search(const exec::AccessPattern& pattern, unsigned bytes, bool thin);

  const Shape* last_ = nullptr;
  std::vector<std::unique_ptr<Shape>> shapes_;
};

}  // namespace warpglass::simt::check
