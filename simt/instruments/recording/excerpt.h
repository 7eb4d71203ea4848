// As much of a block's log as a page has room for, as JSON. docs/step.md gives the format.
#pragma once

#include <span>

#include "simt/instruments/profile/json.h"
#include "simt/instruments/recording/moments.h"

namespace warpglass::simt::recording {

struct Excerpt {
  /// From the start of the block if that takes in the moment, and otherwise from a while before the moment.
  Excerpt(const BlockLogs& logs, std::uint64_t of_block, const Program& program, const Moment* moment = nullptr);

  [[nodiscard]] bool holds(const Moment& moment) const;

  std::uint64_t block = 0;
  std::size_t first = 0;  ///< Of the log's events.
  std::size_t end = 0;
  std::vector<Moment> moments;
  std::vector<Finding> findings;  ///< One for each of them.
};

Json excerpt_json(const Excerpt& excerpt, const BlockLogs& logs, const Launch& launch,
                  const ArrayDescriptions& described);

}  // namespace warpglass::simt::recording
