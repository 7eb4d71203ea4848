#include "simt/cuda/runtime/device_properties.h"
#include "simt/arch/product.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <sstream>

#include "simt/base/units.h"
#include "simt/cuda/runtime/registry.h"

namespace warpglass::simt::cuda {
namespace {

constexpr std::size_t kKib = 1024;

int as_int(double value) { return static_cast<int>(std::min<double>(std::round(value), INT_MAX)); }

/// From the programming guide's table of technical specifications: the same on every GPU that we model.
constexpr cudaDeviceProp kCommonProperties{
    .warpSize = kWarpSize,
    .memPitch = INT_MAX,
    .maxThreadsDim = {1024, 1024, 64},
    .maxGridSize = {INT_MAX, 65535, 65535},
    .totalConstMem = 64 * kKib,
    .textureAlignment = 512,
    .texturePitchAlignment = 32,
    .canMapHostMemory = 1,
    .maxTexture1D = 131072,
    .maxTexture2D = {131072, 65536},
    .maxTexture2DLinear = {131072, 65000, 2097120},
    .maxTexture3D = {16384, 16384, 16384},
    .maxTextureCubemap = 32768,
    .maxTexture1DLayered = {32768, 2048},
    .maxTexture2DLayered = {32768, 32768, 2048},
    .maxSurface1D = 32768,
    .maxSurface2D = {131072, 65536},
    .maxSurface3D = {16384, 16384, 16384},
    .surfaceAlignment = 512,
    .concurrentKernels = 1,
    .asyncEngineCount = 2,
    .unifiedAddressing = 1,
    .streamPrioritiesSupported = 1,
    .globalL1CacheSupported = 1,
    .localL1CacheSupported = 1,
    .managedMemory = 1,
    .concurrentManagedAccess = 1,
    .computePreemptionSupported = 1,
    .canUseHostPointerForRegisteredMem = 1,
    .cooperativeLaunch = 1,
    .hostRegisterSupported = 1,
    .memoryPoolsSupported = 1,
    .deviceOverlap = 1,
    .maxTexture1DLinear = 1 << 28,
};

}  // namespace

cudaDeviceProp properties_of(const DeviceSpec& device) {
  cudaDeviceProp p = kCommonProperties;
  (product_name(device) + " (simulated)").copy(p.name, sizeof(p.name) - 1);
  char dot = 0;
  std::istringstream(device.compute_capability) >> p.major >> dot >> p.minor;
  p.multiProcessorCount = as_int(device.sm_count);
  p.clockRate = as_int(device.clock_mhz * 1e3);
  p.singleToDoublePrecisionPerfRatio = as_int(1.0 * device.fp32_lanes / device.fp64_lanes);
  p.totalGlobalMem = device.memory_mib * kKib * kKib;
  p.l2CacheSize = as_int(1.0 * device.l2_kib * kKib);
  p.memoryBusWidth = as_int(device.dram_bus_bits);
  p.memoryClockRate = as_int(memory_clock_khz(device));
  p.maxThreadsPerBlock = as_int(device.max_threads_per_block);
  for (int& threads : p.maxThreadsDim) threads = std::min(threads, p.maxThreadsPerBlock);
  p.maxThreadsPerMultiProcessor = as_int(device.max_warps_per_sm * kWarpSize);
  p.maxBlocksPerMultiProcessor = as_int(device.max_blocks_per_sm);
  p.regsPerBlock = p.regsPerMultiprocessor = as_int(device.registers_per_sm);
  p.sharedMemPerBlock = device.shared_without_opt_in_kib * kKib;
  p.sharedMemPerMultiprocessor = device.shared_carveouts_kib.back() * kKib;
  p.reservedSharedMemPerBlock = device.shared_reserved_per_block;
  p.sharedMemPerBlockOptin = p.sharedMemPerMultiprocessor - p.reservedSharedMemPerBlock;
  return p;
}

cudaDeviceProp properties_for_program(const DeviceSpec& device) {
  constexpr int kAmpere = 8;
  cudaDeviceProp p = properties_of(device);
  if (p.major > kAmpere && registry().has_only_later_ptx(device)) {
    p.major = kAmpere;
    p.minor = 0;
  }
  return p;
}

std::optional<int> attribute_of(const cudaDeviceProp& properties, int attribute) {
#define WARPGLASS_ATTRIBUTE_CASE(name, number, field) \
  case number: return static_cast<int>(properties.field);
  switch (attribute) {
    __WG_DEVICE_ATTRIBUTES(WARPGLASS_ATTRIBUTE_CASE)
    default: return std::nullopt;
  }
}

}  // namespace warpglass::simt::cuda
