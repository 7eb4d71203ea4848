#pragma once

#include <cuda_runtime_api.h>

#include "simt/devices/spec.h"

namespace warpglass::simt::cuda {

cudaDeviceProp properties_of(const DeviceSpec& device);

}  // namespace warpglass::simt::cuda
