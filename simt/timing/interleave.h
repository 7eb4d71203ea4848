#pragma once

#include <cstdint>

#include "simt/base/units.h"

namespace warpglass::simt::timing {

/// Sectors in a mask of four.
inline unsigned count_sectors(unsigned sectors) { return 0x4332322132212110 >> (4 * sectors) & 7; }

/// Sends consecutive numbers to consecutive slices or banks, and scatters strides, as the hardware's hashes do.
inline std::uint32_t spread(std::uint64_t number, std::uint32_t places) {
  const std::uint64_t turn = number / places;
  const std::uint64_t scrambled = (turn ^ turn >> 15) * 0x9E3779B97F4A7C15;
  const std::uint64_t place = number % places + ((scrambled >> 32) * places >> 32);
  return place < places ? place : place - places;
}

/// What a sector takes at one of `servers` that share a bandwidth.
inline double cycles_per_sector(double gb_per_s, std::uint32_t servers, std::uint32_t clock_mhz) {
  return kSectorBytes / (gb_per_s * 1000 / clock_mhz / servers);
}

}  // namespace warpglass::simt::timing
