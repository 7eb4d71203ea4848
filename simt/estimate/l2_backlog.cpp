#include "simt/estimate/l2_backlog.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "simt/estimate/survey.h"

namespace warpglass::simt::estimate {
namespace {

/// Spans that overlap, joined, and in the order of their first ops.
std::vector<Reach::Span> arrays_of(std::vector<Reach::Span> spans) {
  std::ranges::sort(spans, {}, &Reach::Span::range);
  std::vector<Reach::Span> arrays;
  for (const auto& [pc, range] : spans) {
    if (arrays.empty() || range.begin >= arrays.back().range.end) arrays.push_back({pc, range});
    arrays.back() = {std::min(arrays.back().pc, pc),
                     {arrays.back().range.begin, std::max(arrays.back().range.end, range.end)}};
  }
  std::ranges::sort(arrays, {}, &Reach::Span::pc);
  return arrays;
}

}  // namespace

void L2Backlog::move_to_front(AddressRange array, std::uint64_t most_bytes) {
  std::vector<Use> kept;
  const auto keep = [&](std::uint64_t begin, std::uint64_t end, std::uint64_t launch) {
    if (begin >= end || most_bytes == 0) return;
    const std::uint64_t bytes = std::min(end - begin, most_bytes);
    kept.push_back({{end - bytes, end}, launch});
    most_bytes -= bytes;
  };
  keep(array.begin, array.end, launches_);
  for (const auto& [range, launch] : recent_) {
    keep(std::max(range.begin, array.end), range.end, launch);
    keep(range.begin, std::min(range.end, array.begin), launch);
  }
  recent_ = std::move(kept);
}

std::uint64_t L2Backlog::enter(const Launch& launch, const Reach& reach) {
  constexpr std::uint64_t kPartsOfL2 = 16;
  constexpr std::size_t kMostRanges = 1024;
  const std::uint64_t l2_bytes = launch.l2->capacity() * kLineBytes;
  const std::uint64_t part = l2_bytes / kPartsOfL2;
  std::uint64_t context = last_kernel_;
  ++launches_;
  // A large copy changes L2 unseen, so nothing is taken to be like what follows one.
  const bool is_disturbed = launch.l2->lines_to_bring_in() * kLineBytes > part;
  if (is_disturbed || recent_.size() > kMostRanges) context = mix(context, launches_);
  if (recent_.size() > kMostRanges) recent_.clear();

  // Until L2 is full, nothing is evicted.
  std::uint64_t held = 0;
  for (const Use& use : recent_) held += use.range.end - use.range.begin;
  context = mix(context, held / part);

  const std::vector<Reach::Span> arrays = arrays_of(reach.spans);
  for (const auto& [pc, array] : arrays) {
    std::uint64_t depth = 0;
    for (const auto& [range, when] : recent_) {
      const std::uint64_t begin = std::max(range.begin, array.begin);
      const std::uint64_t end = std::min(range.end, array.end);
      if (begin < end) context = mix(mix(mix(context, pc), depth / part), std::bit_width(end - begin));
      depth += range.end - range.begin;
    }
  }
  for (const auto& [pc, array] : arrays) move_to_front(array, 2 * l2_bytes);
  last_kernel_ = mix(reinterpret_cast<std::uintptr_t>(&launch.kernel), launch.record.config.grid.volume());
  return context;
}

void L2Backlog::put_off(const Launch& launch, const Relocation& relocation, std::shared_ptr<const Footprint> footprint,
                        L2State& l2) {
  constexpr std::size_t kMostPutOff = 64;
  std::size_t steps = 0;
  for (std::uint64_t lines = 0; steps < footprint->steps.size() && lines < 2 * launch.l2->capacity(); ++steps)
    lines += footprint->steps[footprint->steps.size() - 1 - steps].lines;
  put_off_.push_back({relocation, std::move(footprint), steps, wave_of(launch), launches_});
  while (!recent_.empty() && !put_off_.empty() && put_off_.front().launch < recent_.back().launch) put_off_.pop_front();
  if (put_off_.size() > kMostPutOff) catch_up(l2);
}

void L2Backlog::catch_up(L2State& l2) {
  for (const PutOff& each : std::exchange(put_off_, {}))
    l2.pass(each.relocation.of(std::span(each.footprint->steps).last(each.last_steps)), each.wave);
}

}  // namespace warpglass::simt::estimate
