#include <algorithm>
#include <array>

#include "simt/base/error.h"
#include "simt/instruments/profile/format.h"
#include "tools/course/explain.h"
#include "warpglass/instrument.h"

namespace warpglass::course {
namespace {

/// The parts of "WHO writes WHERE, and WHO reads it, in no fixed order. CURE".
struct RaceStory {
  std::array<std::string_view, 2> who;
  std::array<std::string_view, 2> verb;
  std::string_view where;
  std::string_view cure;
};

std::optional<RaceStory> parse_race(std::string_view message) {
  constexpr std::string_view kJoint = ", and ";
  constexpr std::string_view kEnding = " it, in no fixed order. ";
  const std::size_t joint = message.find(kJoint);
  const std::size_t ending = message.find(kEnding);
  if (ending == std::string_view::npos || joint > ending) return std::nullopt;
  const std::array halves{message.substr(0, joint), message.substr(0, ending).substr(joint + kJoint.size())};
  RaceStory story{.cure = message.substr(ending + kEnding.size())};
  for (std::size_t side = 0; side < halves.size(); ++side) {
    for (const std::string_view verb : {" writes", " reads", " atomically updates"}) {
      const std::size_t at = halves[side].find(verb);
      if (at == std::string_view::npos) continue;
      story.who[side] = halves[side].substr(0, at);
      story.verb[side] = verb.substr(verb.rfind(' ') + 1);
      if (side == 0) story.where = halves[side].substr(at + verb.size());
    }
  }
  return story;
}

std::string draw_race(const Annotator& annotator, const simt::Finding& race, const RaceStory& story) {
  const std::array places{race.where, race.other.value_or(race.where)};
  const auto side = [&](std::size_t which, std::string_view corner) {
    return fmt::format("  {} {:<8}on line {}: {}\n", corner, story.verb[which], places[which].line, story.who[which]);
  };
  return annotator.at(race.where, "race: two threads meet at one address, and either may come first.") +
         (places[0] == places[1] ? "" : annotator.at(places[1], "the other access")) + side(0, "┌─") +
         fmt::format("  ▼\n {}\n  ▲\n", story.where) + side(1, "└─") + paragraph(story.cure);
}

}  // namespace

std::string draw_overrun(const Scene& scene) {
  std::array<std::uint64_t, simt::kWarpSize> addresses{};
  simt::LaneMask active = 0;
  std::uint32_t warp_index = 0;
  std::uint32_t bytes = 0;
  scene.replay([&](const simt::WarpOp& executed, const simt::Op& op) {
    const auto& [warp, pc, lanes] = executed;
    const simt::Finding& fault = *scene.execution.fault;
    if (!op.accesses_memory() || warp.block.position != fault.block || line_of(warp, op) != fault.where) return;
    addresses = executed.addresses();
    active = lanes;
    warp_index = warp.index;
    bytes = op.access.bytes;
  });
  std::string lanes(simt::kWarpSize, '.');
  for (unsigned lane = 0; lane < simt::kWarpSize; ++lane) {
    if ((active >> lane & 1) == 0) continue;
    const simt::Allocation* home = scene.execution.gpu->memory().find(addresses[lane]);
    lanes[lane] = home != nullptr && home->holds(addresses[lane], bytes) ? '#' : 'X';
  }
  const std::size_t first = lanes.find('X');
  const std::string element = first == std::string::npos ? "" : scene.element_at(addresses[first]);
  if (element.empty()) return "";
  return fmt::format("  lanes of warp {}  {}  # inside   X outside   . idle\n  lane {} asks for {}\n", warp_index,
                     lanes, first, element);
}

std::string explain_finding(const Annotator& annotator, const simt::Finding& finding) {
  if (finding.kind == "race") {
    if (const auto story = parse_race(finding.message)) return draw_race(annotator, finding, *story);
  }
  const std::string who = finding.kernel.empty() ? ""
                                                 : fmt::format(", in thread {} of block {}", to_string(finding.thread),
                                                               to_string(finding.block));
  const std::string text = annotator.at(finding.where, fmt::format("{}{}: {}", finding.kind, who, finding.message));
  return finding.other ? text + annotator.at(*finding.other, "the other place") : text;
}

}  // namespace warpglass::course
