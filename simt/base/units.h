#pragma once

#include <cstdint>

namespace warpglass::simt {

using Cycles = std::uint64_t;  ///< Of the SM clock.
using DeviceAddress = std::uint64_t;
using LaneMask = std::uint32_t;  ///< Bit i stands for lane i.

inline constexpr unsigned kWarpSize = 32;
inline constexpr LaneMask kAllLanes = ~LaneMask{0};

inline constexpr unsigned kKiB = 1024;
inline constexpr unsigned kSectorBytes = 32;
inline constexpr unsigned kSectorsPerLine = 4;
inline constexpr unsigned kLineBytes = kSectorBytes * kSectorsPerLine;
inline constexpr unsigned kBanks = 32;
inline constexpr unsigned kWordBytes = 4;  ///< The width of a register and of a bank.

template <class T>
constexpr T ceil_div(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
constexpr T round_up(T value, T multiple) {
  return ceil_div(value, multiple) * multiple;
}

}  // namespace warpglass::simt
