#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "simt/devices/spec.h"

namespace warpglass::simt {

struct BlockResources {
  std::uint32_t threads = 0;
  std::uint32_t registers_per_thread = 0;
  std::uint32_t shared_bytes = 0;  ///< Static and dynamic, without the driver's reserve.
};

/// How many blocks fit on one SM. Each limit is the number that one resource alone allows; 0 means none fits.
struct Occupancy {
  std::uint32_t limit_blocks = 0;
  std::uint32_t limit_warps = 0;
  std::uint32_t limit_registers = 0;
  std::uint32_t limit_shared = 0;
  std::uint32_t blocks_per_sm = 0;
  std::uint32_t warps_per_sm = 0;
  std::uint32_t carveout_bytes = 0;  ///< The least carve-out that holds blocks_per_sm blocks; L1 gets the rest.

  /// Those of "blocks", "warps", "registers" and "shared" whose limit is blocks_per_sm.
  [[nodiscard]] std::vector<std::string_view> limited_by() const;
};

Occupancy occupancy(const DeviceSpec& device, const BlockResources& block);

}  // namespace warpglass::simt
