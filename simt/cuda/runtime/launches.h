#pragma once

#include "simt/cuda/runtime/runtime.h"

namespace warpglass::simt::cuda {

/// The kernel that a program names by the address of its host stub.
LoadedKernel& kernel_of(Runtime& runtime, const void* stub);

/// How many blocks fit on one SM at once.
std::uint32_t resident_blocks(const DeviceSpec& device, const LoadedKernel& kernel, std::uint64_t threads,
                              std::uint64_t dynamic_shared_bytes);

/// Takes copies of the arguments.
Work launch_work(Runtime& runtime, const void* stub, dim3 grid, dim3 block, void** arguments, std::size_t shared_bytes,
                 bool cooperative = false);

}  // namespace warpglass::simt::cuda
