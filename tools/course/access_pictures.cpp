#include "tools/course/access_pictures.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include "simt/base/error.h"
#include "simt/exec/memory_access.h"
#include "simt/instruments/profile/format.h"
#include "warpglass/instrument.h"

namespace warpglass::course {
namespace {

using simt::kWarpSize;
using simt::LaneMask;
using simt::isa::Effect;

constexpr std::size_t kRowsShown = 5;

struct WarpAccess {
  std::string who;
  LaneMask lanes = 0;
  unsigned bytes = 0;
  Effect effect{};
  std::array<std::uint64_t, kWarpSize> addresses{};

  [[nodiscard]] std::vector<unsigned> lane_list() const {
    std::vector<unsigned> list;
    simt::isa::for_each_lane(lanes, [&](unsigned lane) { list.push_back(lane); });
    return list;
  }
  [[nodiscard]] const char* noun() const {
    return effect == Effect::Load ? "load" : effect == Effect::Store ? "store" : "atomic";
  }
};

std::string warp_name(const simt::exec::Warp& warp) {
  return fmt::format("warp {} of block {}", warp.index, to_string(warp.block.position));
}

/// "lane 3", "lanes 0-7", "lanes 0, 2, 4 and 13 more"
std::string lane_names(LaneMask lanes) {
  constexpr std::size_t kListed = 4;
  std::vector<unsigned> list = WarpAccess{.lanes = lanes}.lane_list();
  const std::size_t count = list.size();
  if (count == 1) return fmt::format("lane {}", list[0]);
  if (list.back() - list.front() + 1 == count) return fmt::format("lanes {}-{}", list.front(), list.back());
  list.resize(std::min(count, kListed));
  return fmt::format("lanes {}{}", fmt::join(list, ", "),
                     count > kListed ? fmt::format(" and {} more", count - kListed) : "");
}

std::string first_rows(const std::vector<std::string>& rows) {
  const std::size_t shown = rows.size() > kRowsShown + 1 ? kRowsShown : rows.size();
  std::string text;
  for (std::size_t row = 0; row < shown; ++row) text += fmt::format("  {}\n", rows[row]);
  return shown == rows.size() ? text : text + fmt::format("  and {} more\n", rows.size() - shown);
}

/// The first access of the line with the highest `waste`, if that is above 0.
std::optional<WarpAccess> worst_access(const Scene& scene, const simt::SourceLine& line, simt::Space space,
                                       const std::function<int(const WarpAccess&)>& waste) {
  std::optional<WarpAccess> worst;
  int most = 0;
  scene.replay([&](const simt::WarpOp& executed, const simt::Op& op) {
    const auto& [warp, pc, lanes] = executed;
    if (!op.accesses_memory() || line_of(warp, op) != line) return;
    if (place_of(warp, op, std::countr_zero(lanes)).space != space) return;
    WarpAccess access{"", lanes, op.access.bytes, op.effect, executed.addresses()};
    if (const int wasted = waste(access); wasted > most) {
      most = wasted;
      access.who = warp_name(warp);
      worst = access;
    }
  });
  return worst;
}

std::map<std::uint64_t, LaneMask> lanes_by_sector(const WarpAccess& access) {
  std::map<std::uint64_t, LaneMask> sectors;
  for (const unsigned lane : access.lane_list()) sectors[access.addresses[lane] / simt::kSectorBytes] |= 1U << lane;
  return sectors;
}

int fewest_sectors(const WarpAccess& access) {
  return static_cast<int>(simt::ceil_div(std::popcount(access.lanes) * access.bytes, simt::kSectorBytes));
}

simt::exec::BankPasses bank_passes(const WarpAccess& access) {
  simt::isa::Lanes offsets{};
  std::ranges::copy(access.addresses, offsets.begin());
  return simt::exec::count_bank_passes(offsets, access.lanes, access.bytes, access.effect == Effect::Load);
}

/// Each pass takes the lowest lanes whose banks are free, or already give the word that they want.
std::vector<std::string> bank_rows(const WarpAccess& access) {
  std::vector<std::string> rows;
  for (WarpAccess waiting = access; waiting.lanes != 0;) {
    std::string banks(simt::kBanks, '.');
    std::set<std::uint64_t> words;
    LaneMask served = 0;
    for (const unsigned lane : waiting.lane_list()) {
      const std::uint64_t word = access.addresses[lane] / simt::kWordBytes;
      if (banks[word % simt::kBanks] != '.' && !words.contains(word)) continue;
      std::fill_n(&banks[word % simt::kBanks], simt::ceil_div(access.bytes, simt::kWordBytes), '#');
      words.insert(word);
      served |= 1U << lane;
    }
    waiting.lanes &= ~served;
    rows.push_back(fmt::format("pass {:<3} {}  {}", rows.size() + 1, banks, lane_names(served)));
  }
  return rows;
}

}  // namespace

std::string draw_sectors(const Scene& scene, const simt::SourceLine& line, Effect effect) {
  const auto access = worst_access(scene, line, simt::Space::Global, [&](const WarpAccess& candidate) {
    return candidate.effect == effect ? static_cast<int>(lanes_by_sector(candidate).size()) - fewest_sectors(candidate)
                                      : 0;
  });
  if (!access) return "";
  std::vector<std::string> rows;
  for (const auto& [sector, lanes] : lanes_by_sector(*access)) {
    std::string used(simt::kSectorBytes, '.');
    simt::isa::for_each_lane(lanes, [&](unsigned lane) {
      std::fill_n(&used[access->addresses[lane] % simt::kSectorBytes], access->bytes, '#');
    });
    rows.push_back(fmt::format("[{}]  {:<10} {}", used, lane_names(lanes),
                               scene.element_at(access->addresses[std::countr_zero(lanes)])));
  }
  return scene.at(line, fmt::format("one {} by {} touches {} sectors, where {} would hold its bytes.", access->noun(),
                                    access->who, rows.size(), fewest_sectors(*access))) +
         "  Each row is a sector of 32 bytes: # is used, . is moved for nothing.\n" + first_rows(rows);
}

std::string draw_banks(const Scene& scene, const simt::SourceLine& line) {
  const auto access = worst_access(scene, line, simt::Space::Shared, [](const WarpAccess& candidate) {
    const simt::exec::BankPasses passes = bank_passes(candidate);
    return passes.wavefronts - passes.least;
  });
  if (!access) return "";
  const simt::exec::BankPasses passes = bank_passes(*access);
  return scene.at(line, fmt::format("one {} by {} takes {} passes through the banks, where {} would do.",
                                    access->noun(), access->who, passes.wavefronts, passes.least)) +
         fmt::format("  {:<8} {:<8}{:<8}{:<8}{:<8}  # gives a word, . is idle\n", "bank", 0, 8, 16, 24) +
         first_rows(bank_rows(*access));
}

std::string draw_masks(const Scene& scene, const simt::SourceLine& line) {
  std::optional<std::pair<std::uint64_t, std::uint32_t>> chosen;
  std::string who;
  scene.replay([&](const simt::WarpOp& executed, const simt::Op& op) {
    const auto& [warp, pc, lanes] = executed;
    if (chosen || lanes == simt::kAllLanes || op.effect == Effect::Branch || line_of(warp, op) != line) return;
    chosen = {warp.block.index, warp.index};
    who = warp_name(warp);
  });
  if (!chosen) return "";

  std::vector<LaneMask> masks;
  std::map<LaneMask, std::map<simt::SourceLine, std::uint64_t>> ops;
  scene.replay([&](const simt::WarpOp& executed, const simt::Op& op) {
    const auto& [warp, pc, lanes] = executed;
    if (std::pair(warp.block.index, warp.index) != chosen || op.effect == Effect::Branch) return;
    if (!ops.contains(lanes)) masks.push_back(lanes);
    ++ops[lanes][line_of(warp, op)];
  });
  std::vector<std::string> rows;
  for (const LaneMask lanes : masks) {
    std::string mask(kWarpSize, '.');
    simt::isa::for_each_lane(lanes, [&](unsigned lane) { mask[lane] = '#'; });
    const auto busiest = std::ranges::max_element(ops[lanes], {}, [](const auto& each) { return each.second; });
    rows.push_back(fmt::format("{}  {:>3} | {}", mask, busiest->first.line,
                               simt::printable(scene.submission.line(busiest->first), 50)));
  }
  return scene.at(line, fmt::format("the most lanes sit idle here. These are the turns that {} takes.", who)) +
         fmt::format("  {:<32}  mostly on line\n", "lanes 0 to 31: # runs, . waits") + first_rows(rows);
}

}  // namespace warpglass::course
