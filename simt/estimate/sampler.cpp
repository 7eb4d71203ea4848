#include "simt/estimate/sampler.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "simt/estimate/scaling.h"

namespace warpglass::simt::estimate {
namespace {

constexpr unsigned kSamplesKept = 16;

bool same_exact_counts(const Counters& a, const Counters& b) {
  for (std::size_t index = 0; index < a.values.size(); ++index) {
    if (kind_of(static_cast<Counter>(index)) == CounterKind::Executed && a.values[index] != b.values[index])
      return false;
  }
  return true;
}

}  // namespace

bool Sampler::should_time_next() {
  ++launches_;
  return launches_ <= 3 || std::has_single_bit(launches_) || tries_left_ != 0 || samples_.empty();
}

void Sampler::remember(const exec::Measurement& timed) {
  const auto is_twin = [&](const Sample& sample) { return same_exact_counts(sample.launch, timed.launch); };
  const bool known = std::erase_if(samples_, is_twin) != 0;
  if (samples_.size() == kSamplesKept) samples_.erase(samples_.begin());
  samples_.push_back({timed, launches_});
  // If counts keep changing, there is nothing to wait for.
  if (tries_left_ != 0) tries_left_ = same_exact_counts(timed.launch, wanted_) || !known ? 0 : tries_left_ - 1;
}

void Sampler::estimate(exec::Measurement& untimed) {
  const std::uint64_t instructions = untimed.launch[Counter::Instructions];
  const auto distance = [&](const Sample& sample) {
    const std::uint64_t theirs = sample.launch[Counter::Instructions];
    return std::pair(std::max(theirs, instructions) - std::min(theirs, instructions),
                     !same_exact_counts(sample.launch, untimed.launch));
  };
  const Sample& sample = *std::ranges::min_element(std::views::reverse(samples_), {}, distance);
  // Where two kinds of launch take turns, the powers of two all fall on one, and the other would keep its cold start.
  if (!same_exact_counts(sample.launch, untimed.launch) || sample.number < std::bit_floor(launches_)) {
    wanted_ = untimed.launch;
    tries_left_ = kSamplesKept;
  }

  const double factor = static_cast<double>(instructions) / static_cast<double>(sample.launch[Counter::Instructions]);
  untimed.launch = {};
  add_scaled(untimed.launch, sample.launch, factor, {CounterKind::Duration, CounterKind::Busy});
  for (std::size_t line = 0; line < untimed.lines.size(); ++line) {
    add_scaled(untimed.lines[line], sample.lines[line], factor, {CounterKind::Timed});
  }
  untimed.add_up_lines();
  untimed.timing = Timing::Estimated;
}

}  // namespace warpglass::simt::estimate
