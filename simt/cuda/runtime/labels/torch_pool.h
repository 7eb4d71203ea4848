// Follows the tensors that PyTorch's caching allocator hands out, for the checks and for the step's view of memory.
// It only listens, so PyTorch's memory statistics are its own.
#pragma once

#include <cstdint>
#include <optional>

namespace warpglass::simt::cuda {

class Runtime;

/// Work that runs while this is the same finds the tensors as they were when it was enqueued. There is none unless the
/// pool is followed and up to date.
std::optional<std::uint64_t> pool_version(Runtime& runtime);

}  // namespace warpglass::simt::cuda
