#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <vector>

#include "simt/arch/spec.h"

namespace warpglass::simt {

struct BlockResources {
  std::uint32_t threads = 0;
  std::uint32_t registers_per_thread = 0;
  std::uint32_t shared_bytes = 0;  ///< Static and dynamic, without the driver's reserve.
  /// The share of the largest carve-out that the kernel asks for. Without it the driver chooses.
  std::optional<std::uint32_t> carveout_percent;
};

/// How many blocks fit on one SM. Each limit is the number that one resource alone allows; 0 means none fits.
struct Occupancy {
  /// The limit of a resource that the block does not use.
  static constexpr std::uint32_t kUnlimited = std::numeric_limits<std::uint32_t>::max();

  std::uint32_t limit_blocks = 0;
  std::uint32_t limit_warps = 0;
  std::uint32_t limit_registers = 0;
  std::uint32_t limit_shared = 0;  ///< At the carve-out asked for, or else at the largest.
  std::uint32_t blocks_per_sm = 0;
  std::uint32_t warps_per_sm = 0;
  std::uint32_t carveout_bytes = 0;          ///< What shared memory takes; L1 gets the rest.
  std::uint32_t allocated_registers = 0;     ///< Of one block, rounded up as the hardware allocates them.
  std::uint32_t allocated_shared_bytes = 0;  ///< Likewise, with the driver's reserve.

  /// Those of "blocks", "warps", "registers" and "shared" whose limit is blocks_per_sm.
  [[nodiscard]] std::vector<std::string_view> limited_by() const;
};

/// As NVIDIA's occupancy calculator has it, for a kernel that has opted in to as much shared memory as it needs.
Occupancy occupancy(const DeviceSpec& device, const BlockResources& block);

}  // namespace warpglass::simt
