#include "simt/instruments/check/race_sentence.h"

#include <fmt/core.h>

namespace warpglass::simt::check {
namespace {

constexpr std::string_view kRaceJoint = ", and ";
constexpr std::string_view kRaceEnding = " it, in no fixed order. ";

}  // namespace

std::string to_message(const RaceSentence& race) {
  return fmt::format("{} {} {}{}{} {}{}{}", race.who[0], race.verb[0], race.where, kRaceJoint, race.who[1],
                     race.verb[1], kRaceEnding, race.cure);
}

std::optional<RaceSentence> read_race(std::string_view message) {
  const std::size_t ending = message.find(kRaceEnding);
  const std::size_t joint = message.substr(0, ending).rfind(kRaceJoint);
  if (ending == std::string_view::npos || joint == std::string_view::npos) return std::nullopt;
  const std::array halves{message.substr(0, joint), message.substr(0, ending + 1).substr(joint + kRaceJoint.size())};
  RaceSentence race{.cure = std::string(message.substr(ending + kRaceEnding.size()))};
  for (std::size_t side = 0; side < halves.size(); ++side) {
    for (const std::string_view verb : {" writes ", " reads ", " atomically updates ", " frees "}) {
      const std::size_t at = halves[side].find(verb);
      if (at == std::string_view::npos) continue;
      race.who[side] = halves[side].substr(0, at);
      race.verb[side] = verb.substr(1, verb.size() - 2);
      if (side == 0) race.where = halves[side].substr(at + verb.size());
    }
  }
  return race;
}

}  // namespace warpglass::simt::check
