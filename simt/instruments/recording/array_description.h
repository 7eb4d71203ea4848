#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "simt/base/npy.h"
#include "simt/exec/device_memory.h"

namespace warpglass::simt {

/// What an allocation holds, from a host that knows, such as a lesson.
struct ArrayDescription {
  NpyType type;
  std::vector<std::uint64_t> shape;
  std::uint32_t unwritten_word = kUnwrittenWord;  ///< What fills it until something writes it.
};

/// By the start of the allocation.
using ArrayDescriptions = std::map<DeviceAddress, ArrayDescription>;

}  // namespace warpglass::simt
