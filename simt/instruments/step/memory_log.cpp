#include "simt/instruments/step/memory_log.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace warpglass::simt {
namespace {

/// As many as a chart has room for.
constexpr std::size_t kMostStretches = 400;

Contents contents_of(const LoggedBlock& block) {
  const bool is_activation = !block.predates_step && block.label.phase == kForwardPhase;
  return block.contents.value_or(is_activation ? Contents::Activations : Contents::Other);
}

/// One for each launch.
std::vector<MemoryStretch> stretches_of(std::span<const LoggedBlock> blocks, std::span<const LoggedLaunch> launches) {
  std::vector<BytesByContents> changes(launches.size() + 1);  // What is freed wraps around, and the sums wrap back.
  for (const LoggedBlock& block : blocks) {
    const auto contents = static_cast<std::size_t>(contents_of(block));
    changes[std::min(block.first, launches.size())].at(contents) += block.bytes;
    changes[std::min(block.end, launches.size())].at(contents) -= block.bytes;
  }
  std::vector<MemoryStretch> stretches;
  BytesByContents bytes{};
  for (std::size_t i = 0; i < launches.size(); ++i) {
    std::ranges::transform(bytes, changes[i], bytes.begin(), std::plus{});
    stretches.push_back({i + 1, launches[i].end_ns, launches[i].label->phase, bytes});
  }
  return stretches;
}

/// Joins neighbours that are equal, or too many to draw. The fullest stands for those, so the peak is never lost.
std::vector<MemoryStretch> thinned(const std::vector<MemoryStretch>& each_launch) {
  const auto place_of = [&](const MemoryStretch& stretch) {
    return (stretch.end_launch - 1) * kMostStretches / each_launch.size();
  };
  std::vector<MemoryStretch> kept;
  std::size_t place = 0;  // Of the first launch of the last stretch kept.
  for (const MemoryStretch& next : each_launch) {
    const bool joins = !kept.empty() && kept.back().phase == next.phase &&
                       (kept.back().bytes == next.bytes || place == place_of(next));
    if (!joins) {
      kept.push_back(next);
      place = place_of(next);
      continue;
    }
    if (total_of(next.bytes) > total_of(kept.back().bytes)) kept.back().bytes = next.bytes;
    kept.back().end_launch = next.end_launch;
    kept.back().end_ns = next.end_ns;
  }
  return kept;
}

std::vector<LiveBlocks> alive_during(std::size_t launch, std::span<const LoggedBlock> blocks) {
  std::map<std::tuple<Contents, std::string, std::string>, LiveBlocks> groups;
  for (const LoggedBlock& block : blocks) {
    if (launch < block.first || launch >= block.end) continue;
    LiveBlocks kind{.contents = contents_of(block)};
    if (!block.contents) {
      const std::string folded = without_indices(module_name(block.label));
      kind.module = folded == "*" ? block.label.module : folded;
      kind.op = block.label.op;
    }
    LiveBlocks& group = groups.try_emplace({kind.contents, kind.module, kind.op}, kind).first->second;
    ++group.count;
    group.bytes += block.bytes;
  }
  std::vector<LiveBlocks> list;
  list.reserve(groups.size());
  for (auto& [key, group] : groups) list.push_back(std::move(group));
  std::ranges::stable_sort(list, std::greater(), &LiveBlocks::bytes);
  return list;
}

}  // namespace

void MemoryLog::allocated(DeviceAddress address, std::uint64_t bytes, const Label& label, std::size_t launch) {
  live_[address] = {.bytes = bytes, .label = label, .first = launch};
}

void MemoryLog::freed(DeviceAddress address, std::size_t launch) {
  auto entry = live_.extract(address);
  if (!entry || entry.mapped().first >= launch) return;  // No launch of the step saw it.
  gone_.emplace_back(std::move(entry.mapped())).end = launch;
}

void MemoryLog::holds(DeviceAddress address, Contents contents) {
  if (const auto block = live_.find(address); block != live_.end()) block->second.contents = contents;
}

void MemoryLog::begin_step() {
  gone_.clear();
  for (auto& [address, block] : live_) {
    block.predates_step = true;
    block.first = 0;
  }
}

std::vector<LoggedBlock> MemoryLog::blocks() const {
  std::vector<LoggedBlock> all = gone_;
  for (const auto& [address, block] : live_) all.push_back(block);
  return all;
}

StepMemory memory_of_step(std::span<const LoggedBlock> blocks, std::span<const LoggedLaunch> launches) {
  if (blocks.empty() || launches.empty()) return {};
  const std::vector<MemoryStretch> stretches = stretches_of(blocks, launches);
  const MemoryStretch& peak =
      *std::ranges::max_element(stretches, {}, [](const MemoryStretch& each) { return total_of(each.bytes); });
  return {.over_time = thinned(stretches),
          .peak = peak,
          .peak_label = *launches[peak.end_launch - 1].label,
          .at_peak = alive_during(peak.end_launch - 1, blocks)};
}

}  // namespace warpglass::simt
