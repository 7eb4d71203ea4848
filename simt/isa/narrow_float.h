// The two 16-bit floating-point formats, as bits in the low half of a word.
#pragma once

#include "simt/isa/per_lane.h"

namespace warpglass::simt::isa {

template <unsigned kFractionBits, Type kOne, Type kTwo>
struct NarrowFloat {
  static constexpr Type kType = kOne;
  static constexpr Type kPairType = kTwo;
  static constexpr u32 kSign = 0x8000;
  static constexpr u32 kNan = 0x7FFF;
  static constexpr u32 kLeastNormal = 1U << kFractionBits;
  static constexpr u32 kInfinity = kSign - kLeastNormal;
  static constexpr u32 kBias = kInfinity / kLeastNormal / 2;

  /// Exact.
  static float widen(u32 bits) {
    if constexpr (kBias == 127) {
      return std::bit_cast<float>(bits << 16);
    } else {
      constexpr float kSubnormalStep = 1.0F / (1U << (kBias - 1 + kFractionBits));
      const u32 magnitude = bits % kSign;
      const u32 rebias = (magnitude >= kInfinity ? 2 : 1) * (127 - kBias) << 23;
      const u32 normal = (magnitude << (23 - kFractionBits)) + rebias;
      const u32 subnormal = std::bit_cast<u32>(static_cast<float>(static_cast<s32>(magnitude)) * kSubnormalStep);
      return std::bit_cast<float>((magnitude < kLeastNormal ? subnormal : normal) | (bits & kSign) << 16);
    }
  }

  /// Rounds once, in integer arithmetic, whatever the host's rounding mode.
  static u32 narrow(double value, Rounding rounding = Rounding::Nearest) {
    constexpr u64 kHiddenBit = u64{1} << 52;
    const auto bits = std::bit_cast<u64>(value);
    const bool negative = bits >> 63 != 0;
    const auto exponent = static_cast<s64>(bits >> 52 & 0x7FF) - 1023 + kBias;
    const u64 significand = bits % kHiddenBit + (value != 0 ? kHiddenBit : 0);
    const u64 dropped = 52 - kFractionBits + std::clamp<s64>(1 - exponent, 0, kFractionBits + 3);
    const u64 step = u64{1} << dropped;

    const bool nearest = rounding == Rounding::Nearest;
    const bool outward = rounding == (negative ? Rounding::Down : Rounding::Up);
    const u64 nudge = nearest ? step / 2 - 1 + (significand >> dropped & 1) : outward ? step - 1 : 0;
    // The hidden bit adds the last 1 to the exponent, and so does a carry out of the fraction.
    const u64 magnitude = std::max<s64>(exponent - 1, 0) * kLeastNormal + ((significand + nudge) >> dropped);
    const u64 largest = nearest || outward || std::isinf(value) ? kInfinity : kInfinity - 1;
    return std::isnan(value) ? kNan : static_cast<u32>(std::min(magnitude, largest)) | (negative ? kSign : 0);
  }

  static u32 flushed(u32 bits, Modifiers modifiers) {
    return modifiers.flush_to_zero && (bits & kInfinity) == 0 ? bits & kSign : bits;
  }
};

using Half = NarrowFloat<10, Type::F16, Type::F16x2>;
using Bfloat = NarrowFloat<7, Type::Bf16, Type::Bf16x2>;

}  // namespace warpglass::simt::isa
