// What NVIDIA's software says of a device, where that is not one of its figures.
#pragma once

#include <climits>

#include "simt/arch/spec.h"

namespace warpglass::simt {

/// "NVIDIA Tesla T4"
inline std::string product_name(const DeviceSpec& device) {
  return device.description.empty() ? device.name : device.description.substr(0, device.description.find(" ("));
}

/// Programs work out DRAM's peak as two transfers a cycle over the whole bus.
inline double memory_clock_khz(const DeviceSpec& device) {
  return device.dram_peak_gb_per_s * 1e6 / (2.0 * device.dram_bus_bits / CHAR_BIT);
}

}  // namespace warpglass::simt
