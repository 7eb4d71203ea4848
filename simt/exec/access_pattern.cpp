#include "simt/exec/access_pattern.h"

#include <algorithm>

namespace warpglass::simt::exec {
namespace {

/// The most distinct words that these lanes need from one bank. A wide access is a word of a wide bank.
unsigned group_passes(const isa::Lanes& addresses, LaneMask lanes, unsigned bytes) {
  const unsigned shift = std::countr_zero(std::max(bytes, kWordBytes));
  const unsigned bank_mask = (kLineBytes >> shift) - 1;
  std::array<std::uint8_t, kBanks> counts{};
  std::array<std::array<std::uint32_t, kWarpSize>, kBanks> words;
  unsigned most = 0;
  isa::for_each_lane(lanes, [&](unsigned lane) {
    const std::uint32_t word = addresses[lane] >> shift;
    auto& wanted = words[word & bank_mask];
    std::uint8_t& count = counts[word & bank_mask];
    if (std::find(wanted.begin(), wanted.begin() + count, word) == wanted.begin() + count) wanted[count++] = word;
    most = std::max<unsigned>(most, count);
  });
  return most;
}

bool partners_agree(const isa::Lanes& addresses, LaneMask lanes, unsigned distance) {
  bool agree = true;
  isa::for_each_lane(lanes, [&](unsigned lane) {
    agree &= (lanes & isa::kLaneBits[lane ^ distance]) == 0 || addresses[lane] == addresses[lane ^ distance];
  });
  return agree;
}

}  // namespace

// 64-bit accesses go by half-warps and 128-bit ones by quarters. For loads whose lanes agree in pairs, groups double.
// Source: https://forums.developer.nvidia.com/t/unexpected-shared-memory-bank-conflict/77228/2
BankPasses count_bank_passes(const isa::Lanes& addresses, LaneMask lanes, unsigned bytes, bool is_load) {
  unsigned group = kLineBytes / std::max(bytes, kWordBytes);
  if (group < kWarpSize && is_load && (partners_agree(addresses, lanes, 1) || partners_agree(addresses, lanes, 2))) {
    group *= 2;
  }
  BankPasses passes;
  for (unsigned first = 0; first < kWarpSize; first += group) {
    const LaneMask members = lanes & (kAllLanes >> (kWarpSize - group)) << first;
    if (members == 0) continue;
    passes.wavefronts += group_passes(addresses, members, bytes);
    ++passes.least;
  }
  return passes;
}

unsigned most_lanes_together(const isa::Lanes& addresses, LaneMask lanes, unsigned unit, std::uint32_t period) {
  isa::Lanes keys;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    keys[lane] = (lanes & isa::kLaneBits[lane]) != 0 ? addresses[lane] / unit & (period - 1) : ~lane;
  }
  unsigned most = 0;
  for (const std::uint32_t key : keys) {
    unsigned same = 0;
    for (const std::uint32_t other : keys) same += other == key ? 1 : 0;
    most = std::max(most, same);
  }
  return most;
}

std::uint32_t AccessPattern::learn(const isa::Lanes& low, std::uint32_t bias, LaneMask active, unsigned bytes) {
  isa::Lanes idle;
  std::uint32_t lowest = ~0U;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    idle[lane] = (active & isa::kLaneBits[lane]) == 0 ? ~0U : 0U;
    lowest = std::min(lowest, (low[lane] + bias) | idle[lane]);
  }
  for (unsigned lane = 0; lane < kWarpSize; ++lane) offsets[lane] = (low[lane] + bias - lowest) & ~idle[lane];

  lanes = active;
  last_offset = offset_bits = 0;
  std::uint32_t out_of_line = ~active;
  for (unsigned half = 0; half < 2; ++half) {
    std::uint32_t first = ~0U;
    std::uint32_t last = 0;
    for (unsigned step = 0, lane = half * kHalfWarp; step < kHalfWarp; ++step, ++lane) {
      first = std::min(first, offsets[lane] | idle[lane]);
      last = std::max(last, offsets[lane]);
      offset_bits |= offsets[lane];
      out_of_line |= offsets[lane] ^ (offsets[std::size_t{half} * kHalfWarp] + step * bytes);
    }
    half_first[half] = std::min(first, last);
    half_words[half] = (last - half_first[half]) / kWordBytes + bytes / kWordBytes;
    last_offset = std::max(last_offset, last);
  }
  dense_halves = out_of_line == 0;
  bank_phase = sector_phase = line_phase = kNoPhase;
  return lowest;
}

}  // namespace warpglass::simt::exec
