#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "simt/compile/program.h"
#include "simt/exec/memory_pool.h"

namespace warpglass::simt::exec {

/// By op, the tensor that an access must stay within: the one that a parameter points into, if the address is always
/// that parameter plus an offset. Otherwise null. An address alone cannot show an overrun into the next tensor.
std::vector<const Allocation*> pointer_origins(const Program& program, std::span<const std::uint32_t> bank,
                                               const MemoryPool& pool);

}  // namespace warpglass::simt::exec
