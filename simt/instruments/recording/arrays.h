// The names, element types and shapes of the regions that a block reached.
#pragma once

#include <string>
#include <vector>

#include "simt/gpu/launch.h"
#include "simt/instruments/recording/array_description.h"
#include "simt/instruments/recording/block_log.h"

namespace warpglass::simt::recording {

struct Array {
  std::string name;
  Type type = Type::B32;  ///< Untyped bits, if nothing tells. No access is narrower.
  std::vector<std::uint64_t> shape;
  std::uint32_t unwritten_word = kUnwrittenWord;
};

/// By BlockLog::regions. The host's description counts first, then the source, then what the kernel does with the
/// values.
std::vector<Array> arrays_of(const BlockLog& log, const Launch& launch, const ArrayDescriptions& described);

}  // namespace warpglass::simt::recording
