// The message of a race between two threads. A saved run has its parts only in this form, so whatever draws a race
// reads them back from it.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace warpglass::simt::check {

/// "WHO VERB WHERE, and WHO VERB it, in no fixed order. CURE"
struct RaceSentence {
  std::array<std::string, 2> who;   ///< "thread (1, 0, 0) of block (2, 0, 0)", or "... of the same warp"
  std::array<std::string, 2> verb;  ///< "reads", "writes", "atomically updates" or "frees"
  std::string where;                ///< "shared memory, tile[3]"
  std::string cure;
};

std::string to_message(const RaceSentence& race);
/// Nothing for any other message.
std::optional<RaceSentence> read_race(std::string_view message);

}  // namespace warpglass::simt::check
