#include <algorithm>
#include <array>

#include "simt/base/error.h"
#include "simt/instruments/check/race_sentence.h"
#include "simt/instruments/profile/format.h"
#include "tools/course/explain.h"
#include "warpglass/instrument.h"

namespace warpglass::course {
namespace {

std::string draw_race(const Annotator& annotator, const simt::Finding& race, const simt::check::RaceSentence& story) {
  const std::array places{race.where, race.other.value_or(race.where)};
  const auto side = [&](std::size_t which, std::string_view corner) {
    return fmt::format("  {} {:<7} on line {}: {}\n", corner, story.verb[which], places[which].line, story.who[which]);
  };
  return annotator.at(race.where, "race: two threads meet at one address, and either may come first.") +
         (places[0] == places[1] ? "" : annotator.at(places[1], "the other access")) + side(0, "┌─") +
         fmt::format("  ▼\n  {}\n  ▲\n", story.where) + side(1, "└─") + paragraph(story.cure);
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
    if (const auto story = simt::check::read_race(finding.message)) return draw_race(annotator, finding, *story);
  }
  const std::string who = finding.kernel.empty() ? ""
                                                 : fmt::format(", in thread {} of block {}", to_string(finding.thread),
                                                               to_string(finding.block));
  const std::string text = annotator.at(finding.where, fmt::format("{}{}: {}", finding.kind, who, finding.message));
  return finding.other ? text + annotator.at(*finding.other, "the other place") : text;
}

}  // namespace warpglass::course
