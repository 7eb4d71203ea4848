#include "simt/estimate/sm_sample.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "simt/base/parallel.h"
#include "simt/estimate/one_sm.h"
#include "simt/estimate/scaling.h"

namespace warpglass::simt::estimate {
namespace {

using enum Counter;

// The estimate is the middle of the two times, and so within half of this of both.
constexpr double kWidestGap = 0.08;
constexpr double kWidestGapInAHurry = 0.16;  // With the margin below, that is still within a tenth.
// The two SMs may both be off to the same side, by about this much.
constexpr double kMargin = 0.02;

/// Whether DRAM's bytes are within a tenth, or too few to matter, though a footprint has its order only roughly.
bool is_traffic_sure(const L2Traffic& traffic, const timing::L2Cache& l2, double could_move) {
  constexpr std::uint64_t kRoughPartOfL2 = 10;  // So much more or less may be evicted, and all of it dirty.
  constexpr double kTooFew = 0.01;
  const std::uint64_t doubtful_sectors =
      std::max(traffic.moved.close_calls / 2,
               std::min(traffic.evicted_lines / 2, l2.capacity() / kRoughPartOfL2) * kSectorsPerLine);
  return traffic.evicted_lines == 0 || 10 * doubtful_sectors <= traffic.moved.fetched + traffic.moved.written_back ||
         static_cast<double>(doubtful_sectors * kSectorBytes) <= kTooFew * could_move;
}

/// Times an SM that pays for as many bytes as DRAM moves. If two tries do not come near enough, it gives nothing, or
/// the second in extreme haste.
std::optional<exec::Measurement> time_with_its_share(const Launch& launch, const L2Traffic& traffic,
                                                     std::span<const std::uint64_t> blocks, Assumptions& assumed,
                                                     Haste haste, std::vector<BlockSpan>* spans = nullptr) {
  constexpr double kNearEnough = 0.05;  // Of what DRAM could have moved in the time.
  constexpr double kLightLoad = 0.25;   // Likewise. Below it nothing waits for bandwidth.
  const DeviceSpec& device = launch.environment.device;
  const auto moved = static_cast<double>((traffic.moved.fetched + traffic.moved.written_back) * kSectorBytes);
  for (int tries = 0; tries < 2; ++tries) {
    // The two SMs run side by side, and there is one progress bar.
    std::optional<exec::Measurement> sm =
        time_one_sm(launch, traffic, blocks, assumed, {.shows_progress = assumed.luck == Luck::Bad}, spans);
    if (!sm) break;
    const auto paid = static_cast<double>(sm->launch[DramBytesRead] + sm->launch[DramBytesWritten]);
    const double could_move = dram_could_move(*sm, device);
    if (std::abs(paid - moved) <= kNearEnough * could_move || std::max(paid, moved) < kLightLoad * could_move)
      return sm;
    if (haste == Haste::Extreme && (tries == 1 || paid == 0)) return sm;
    if (paid == 0) break;
    assumed.dram_factor *= moved / paid;
  }
  return std::nullopt;
}

/// Whether the sample ran each line about as much as the launch did, for its size.
bool is_typical(const exec::Measurement& sample, const exec::Measurement& executed) {
  double gap = 0;
  for (std::size_t line = 0; line < sample.lines.size(); ++line) {
    gap += std::abs(ratio_of(sample.lines[line][Instructions], sample.launch[Instructions]) -
                    ratio_of(executed.lines[line][Instructions], executed.launch[Instructions]));
  }
  return gap <= kWidestGap;
}

/// Shares a total out among the lines, in proportion to one of their counters, or to their sectors if that is all 0.
void share_out(std::uint64_t total, std::span<Counters> lines, Counter by, Counter to) {
  const bool is_counted = std::ranges::any_of(lines, [&](const Counters& line) { return line[by] != 0; });
  const auto weight = [&](const Counters& line) { return is_counted ? line[by] : sectors_of(line); };
  std::uint64_t left = 0;
  for (const Counters& line : lines) left += weight(line);
  for (Counters& line : lines) {
    const std::uint64_t own = weight(line);
    line[to] = scaled(total, ratio_of(own, left));
    total -= line[to];
    left -= own;
  }
}

/// The whole launch, from the mean of two of its SMs.
exec::Measurement scale_up(const Launch& launch, exec::Measurement executed, exec::Measurement both,
                           const exec::Measurement& other, const L2Traffic& traffic) {
  both.launch += other.launch;
  for (std::size_t line = 0; line < both.lines.size(); ++line) both.lines[line] += other.lines[line];
  take_timing(executed, both);
  executed.launch[ElapsedCycles] /= 2;
  const auto sms = std::min<std::uint64_t>(launch.environment.device.sm_count, launch.record.config.grid.volume());
  for (const Counter active : {SmActiveCycles, SchedulerActiveCycles})
    executed.launch[active] = both.launch[active] / 2 * sms;
  take_traffic(executed, traffic.moved);
  add_up_again(executed);
  return executed;
}

}  // namespace

double dram_could_move(const exec::Measurement& sm, const DeviceSpec& device) {
  return device.dram_peak_gb_per_s * 1000 / device.clock_mhz * static_cast<double>(sm.launch[ElapsedCycles]);
}

void take_traffic(exec::Measurement& measured, const timing::L2Cache::Moved& moved) {
  share_out(moved.missed, measured.lines, DramBytesRead, L2Hits);
  for (Counters& line : measured.lines) line[L2Hits] = line[L2Lookups] - std::min(line[L2Lookups], line[L2Hits]);
  share_out(moved.fetched * kSectorBytes, measured.lines, DramBytesRead, DramBytesRead);
  share_out(moved.written_back * kSectorBytes, measured.lines, DramBytesWritten, DramBytesWritten);
}

std::optional<SmSample> SmSample::take(const Launch& launch, const Survey& survey, const L2Traffic& traffic,
                                       Verdict verdict, Haste haste, exec::Measurement& executed) {
  const bool in_a_hurry = haste != Haste::None;
  const DeviceSpec& device = launch.environment.device;
  const std::optional<BlockChoice> choice = choose_blocks(launch, survey, traffic);
  if (!choice) return std::nullopt;
  SmSample sample;
  std::optional<exec::Measurement> fast;
  std::optional<exec::Measurement> slow;
  Assumptions unlucky{.luck = Luck::Bad};
  parallel_for(0, 2, [&](std::uint64_t first, std::uint64_t end) {
    if (first == 0) fast = time_with_its_share(launch, traffic, choice->typical, sample.assumed_, haste, &sample.spans);
    if (end == 2) slow = time_with_its_share(launch, traffic, choice->slowest, unlucky, haste);
  });
  if (!fast || !slow) return std::nullopt;
  const auto [least, most] = std::minmax(fast->launch[ElapsedCycles], slow->launch[ElapsedCycles]);
  const double gap = ratio_of(most - least, least + device.launch_overhead());
  const bool is_time_sure = gap <= (in_a_hurry ? kWidestGapInAHurry : kWidestGap) && is_typical(*fast, executed);
  if (!is_time_sure && haste != Haste::Extreme) return std::nullopt;
  if (!in_a_hurry && !is_traffic_sure(traffic, *launch.l2, dram_could_move(*fast, device))) return std::nullopt;
  exec::Measurement estimate = scale_up(launch, executed, *fast, *slow, traffic);
  const auto verdict_at = [&](std::uint64_t cycles, double factor) {
    LaunchRecord record = launch.record;
    record.counters = estimate.launch;
    record.counters[ElapsedCycles] = scaled(cycles, factor) + device.launch_overhead();
    return verdict(record, device);
  };
  if (!in_a_hurry && verdict_at(least, 1 - kMargin) != verdict_at(most, 1 + kMargin)) return std::nullopt;

  executed = std::move(estimate);
  sample.traffic_ = &traffic;
  sample.blocks_ = choice->typical;
  sample.cycles_ = fast->launch[ElapsedCycles];
  return sample;
}

std::optional<double> SmSample::effect_of(const Launch& launch, const Variation& variation) const {
  const std::span blocks(blocks_.begin(), std::ranges::lower_bound(blocks_, variation.most_blocks));
  const auto changed = time_one_sm(launch, *traffic_, blocks, assumed_, variation);
  return changed ? std::optional(ratio_of(changed->launch[ElapsedCycles], cycles_)) : std::nullopt;
}

}  // namespace warpglass::simt::estimate
