#pragma once

#include <cuda_runtime_api.h>

#include <optional>

#include "simt/arch/spec.h"

namespace warpglass::simt::cuda {

cudaDeviceProp properties_of(const DeviceSpec& device);
/// The same, but for a Hopper device and a library whose PTX is for a later one the compute capability is 8.0. Its host
/// code would otherwise choose Hopper's own kernels, which that PTX leaves out.
cudaDeviceProp properties_for_program(const DeviceSpec& device);

/// By the number that the runtime and the driver both give it.
std::optional<int> attribute_of(const cudaDeviceProp& properties, int attribute);

}  // namespace warpglass::simt::cuda
