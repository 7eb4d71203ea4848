// A warp scheduler keeps a short number for each of its warps, side by side, so that a few vector instructions of any
// host look at all of them with no branch.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#ifdef __SSE2__
#include <emmintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace warpglass::simt::timing {

/// Bit i stands for the warp in the scheduler's slot i.
using WarpSet = std::uint32_t;

inline constexpr unsigned kMostWarpSlots = 32;
inline constexpr unsigned kSlotsInRow = 16;  ///< No real GPU has more, so the second row is seldom looked at.

/// A number from 0 to 32767 for each of 16 slots. A comparison gives -1 or 0.
struct Row {
  using Half = std::int16_t __attribute__((vector_size(kSlotsInRow)));

  Half low{};
  Half high{};

  static Row all(unsigned value) {
    const Half half = Half{} + static_cast<std::int16_t>(value);
    return {half, half};
  }
  /// -1 for the slots in the low 16 bits of the set.
  static Row of(WarpSet set) {
    constexpr Half kBits{1, 2, 4, 8, 16, 32, 64, 128};
    const Half whole = all(set).low;
    return {(whole & kBits) == kBits, (whole & kBits << 8) == kBits << 8};
  }

  template <class Operation>
  static Row apply(Row a, Row b, Operation operation) {
    return {operation(a.low, b.low), operation(a.high, b.high)};
  }
  friend Row operator+(Row a, Row b) { return {a.low + b.low, a.high + b.high}; }
  friend Row operator&(Row a, Row b) { return {a.low & b.low, a.high & b.high}; }
  friend Row operator==(Row a, Row b) { return {a.low == b.low, a.high == b.high}; }
  friend Row operator<(Row a, Row b) { return {a.low < b.low, a.high < b.high}; }
  friend Row min(Row a, Row b) {
    return apply(a, b, [](Half x, Half y) { return x < y ? x : y; });
  }
  friend Row max(Row a, Row b) {
    return apply(a, b, [](Half x, Half y) { return x > y ? x : y; });
  }
  /// Stops at 0.
  friend Row operator-(Row a, Row b) { return max(Row{a.low - b.low, a.high - b.high}, Row{}); }

  [[nodiscard]] unsigned least() const {
    const Half pairs = low < high ? low : high;
    std::int16_t result = INT16_MAX;
#pragma GCC unroll 1
    for (unsigned slot = 0; slot < kSlotsInRow / 2; ++slot) result = std::min(result, pairs[slot]);
    return result;
  }

  /// The slots for which a comparison held.
  [[nodiscard]] WarpSet set() const {
#ifdef __SSE2__
    return _mm_movemask_epi8(_mm_packs_epi16(reinterpret_cast<__m128i>(low), reinterpret_cast<__m128i>(high)));
#elif defined(__aarch64__)
    constexpr Half kBits{1, 2, 4, 8, 16, 32, 64, 128};
    return vaddvq_u16(reinterpret_cast<uint16x8_t>((low & kBits) | (high & kBits << 8)));
#else
    WarpSet bits = 0;
    for (unsigned slot = 0; slot < kSlotsInRow / 2; ++slot) bits |= ((low[slot] & 1) | (high[slot] & 256)) << slot;
    return bits;
#endif
  }

  [[nodiscard]] unsigned get(unsigned slot) const { return reinterpret_cast<const std::int16_t*>(this)[slot]; }
  void put(unsigned slot, unsigned value) {
    reinterpret_cast<std::int16_t*>(this)[slot] = static_cast<std::int16_t>(value);
  }
};

/// The order in which a scheduler's warps became resident.
class Ages {
 public:
  Ages() {
    for (unsigned slot = 0; slot < kMostWarpSlots; ++slot) put(slot, slot * kMostWarpSlots + slot);
  }

  /// The warp in this slot is now the youngest.
  void admit(unsigned slot) {
    const Row left = Row::all(keys_[slot / kSlotsInRow].get(slot % kSlotsInRow));
    for (Row& row : keys_) row = row - ((left < row) & Row::all(kMostWarpSlots));
    put(slot, (kMostWarpSlots - 1) * kMostWarpSlots + slot);
  }

  [[nodiscard]] unsigned oldest(WarpSet warps) const {
    const auto keys_of = [](Row keys, WarpSet set) { return max(keys, Row::of(~set) & Row::all(INT16_MAX)); };
    Row keys = keys_of(keys_[0], warps);
    if (warps >> kSlotsInRow != 0) keys = min(keys, keys_of(keys_[1], warps >> kSlotsInRow));
    return keys.least() % kMostWarpSlots;
  }

 private:
  void put(unsigned slot, unsigned key) { keys_[slot / kSlotsInRow].put(slot % kSlotsInRow, key); }

  std::array<Row, kMostWarpSlots / kSlotsInRow> keys_;  // The rank, then the slot.
};

}  // namespace warpglass::simt::timing
