#pragma once

#include <cuda_runtime_api.h>

#include <optional>

#include "simt/arch/spec.h"

namespace warpglass::simt::cuda {

cudaDeviceProp properties_of(const DeviceSpec& device);

/// By the number that the runtime and the driver both give it.
std::optional<int> attribute_of(const cudaDeviceProp& properties, int attribute);

}  // namespace warpglass::simt::cuda
