#include "simt/instruments/check/stored_values.h"

#include <cstring>

namespace warpglass::simt::check {
namespace {

using Element = std::array<std::uint32_t, 4>;

Element element_of(const StoredValues& values, unsigned lane) {
  Element element{};
  for (unsigned word = 0; word * kWordBytes < values.store.access.bytes; ++word) {
    element[word] = values.warp.word(values.store.source(2 + word))[lane];
  }
  return element;
}

bool stores_bytes(const StoredValues& values, unsigned lane, const void* bytes) {
  return std::memcmp(element_of(values, lane).data(), bytes, values.store.access.bytes) == 0;
}

}  // namespace

LaneMask StoredValues::unchanged() const {
  LaneMask same = pattern.lanes;
  if (store.access.bytes < kWordBytes) {
    isa::for_each_lane(same, [&](unsigned lane) {
      if (!stores_bytes(*this, lane, memory + pattern.offsets[lane])) same &= ~isa::kLaneBits[lane];
    });
  }
  for (unsigned word = 0; word < store.access.bytes / kWordBytes && same != 0; ++word) {
    const isa::Lanes& data = warp.word(store.source(2 + word));
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      std::uint32_t old = 0;
      std::memcpy(&old, memory + pattern.offsets[lane] + word * kWordBytes, sizeof old);
      same &= ~(LaneMask{old != data[lane]} << lane);
    }
  }
  return same;
}

bool StoredValues::repeats(unsigned lane) const {
  for (unsigned lower = lane; lower-- > 0;) {
    if ((pattern.lanes & isa::kLaneBits[lower]) != 0 && pattern.offsets[lower] == pattern.offsets[lane]) {
      return stores_bytes(*this, lane, element_of(*this, lower).data());
    }
  }
  return stores_bytes(*this, lane, memory + pattern.offsets[lane]);
}

}  // namespace warpglass::simt::check
