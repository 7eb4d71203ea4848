#include "simt/instruments/check/shape.h"

namespace warpglass::simt::check {

void Shape::assign(const exec::AccessPattern& pattern, unsigned bytes, bool thin) {
  offsets_ = pattern.offsets;
  lanes_ = pattern.lanes;
  LaneMask follows = 0;
  LaneMask repeats = 0;
  for (unsigned lane = 1; lane < kWarpSize; ++lane) {
    follows |= offsets_[lane] == offsets_[lane - 1] + bytes ? isa::kLaneBits[lane] : 0;
    repeats |= offsets_[lane] == offsets_[lane - 1] ? isa::kLaneBits[lane] : 0;
  }
  const LaneMask has_neighbour = lanes_ & lanes_ << 1;
  follows &= has_neighbour;
  repeats &= thin ? has_neighbour : 0;
  size_ = 0;
  isa::for_each_lane(lanes_ & ~follows & ~(repeats & repeats >> 1), [&](unsigned lane) {
    const unsigned length = 1 + std::countr_one(follows >> lane >> 1);
    runs_[size_++] = {.offset = offsets_[lane],
                      .bytes = static_cast<std::uint16_t>(length * bytes),
                      .lane = static_cast<std::uint16_t>(lane)};
  });
}

const Shape* KnownShapes::search(const exec::AccessPattern& pattern, unsigned bytes, bool thin) {
  constexpr std::size_t kMostShapes = 8;
  for (const auto& shape : shapes_) {
    if (shape->describes(pattern)) return last_ = shape.get();
  }
  if (shapes_.size() == kMostShapes) return nullptr;
  shapes_.emplace_back(std::make_unique<Shape>())->assign(pattern, bytes, thin);
  return last_ = shapes_.back().get();
}

}  // namespace warpglass::simt::check
