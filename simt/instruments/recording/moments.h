// Where in the logs of a launch's blocks the bug of a finding happens.
#pragma once

#include <map>
#include <optional>

#include "simt/gpu/launch.h"
#include "simt/instruments/recording/array_description.h"
#include "simt/instruments/recording/block_log.h"

namespace warpglass::simt::recording {

/// By the index of the block.
using BlockLogs = std::map<std::uint64_t, BlockLog>;

/// One thread's part in an event.
struct Witness {
  std::uint64_t block = 0;
  std::size_t event = 0;
  unsigned lane = 0;
};

struct Moment {
  Witness own;                   ///< The thread that the finding names.
  std::optional<Witness> other;  ///< The second access of a race.
  std::int64_t offset = 0;       ///< Of a byte that both reach, in their region.
  bool is_exact = true;          ///< If not, it is only where that thread first comes to the finding's line.
};

/// None if the logs do not have it.
std::optional<Moment> find_moment(const BlockLogs& logs, const Launch& launch, const Finding& finding,
                                  const ArrayDescriptions& described);

}  // namespace warpglass::simt::recording
