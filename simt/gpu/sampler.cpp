#include "simt/gpu/sampler.h"

#include <algorithm>
#include <bit>
#include <ranges>

namespace warpglass::simt {
namespace {

constexpr unsigned kSamplesKept = 16;

bool same_exact_counts(const Counters& a, const Counters& b) {
  return std::equal(a.values.begin(), a.values.begin() + static_cast<std::ptrdiff_t>(kFirstTimedCounter),
                    b.values.begin());
}

}  // namespace

bool Sampler::should_time_next() {
  ++launches_;
  return launches_ <= 3 || std::has_single_bit(launches_) || tries_left_ != 0 || samples_.empty();
}

void Sampler::remember(const timing::Measurement& timed) {
  const bool known =
      std::erase_if(samples_, [&](const auto& sample) { return same_exact_counts(sample.launch, timed.launch); }) != 0;
  if (samples_.size() == kSamplesKept) samples_.erase(samples_.begin());
  samples_.push_back(timed);
  // If counts keep changing, there is nothing to wait for.
  if (tries_left_ != 0) tries_left_ = same_exact_counts(timed.launch, wanted_) || !known ? 0 : tries_left_ - 1;
}

void Sampler::estimate(timing::Measurement& untimed) {
  const std::uint64_t instructions = untimed.launch[Counter::Instructions];
  const auto distance = [&](const timing::Measurement& sample) {
    const std::uint64_t theirs = sample.launch[Counter::Instructions];
    return std::pair(std::max(theirs, instructions) - std::min(theirs, instructions),
                     !same_exact_counts(sample.launch, untimed.launch));
  };
  const timing::Measurement& sample = *std::ranges::min_element(std::views::reverse(samples_), {}, distance);
  if (!same_exact_counts(sample.launch, untimed.launch)) {
    wanted_ = untimed.launch;
    tries_left_ = kSamplesKept;
  }

  const double factor = static_cast<double>(instructions) / static_cast<double>(sample.launch[Counter::Instructions]);
  untimed.launch = {};
  timing::add_scaled(untimed.launch, sample.launch, factor, kFirstLaunchCounter, Counter::Count);
  for (std::size_t line = 0; line < untimed.lines.size(); ++line) {
    timing::add_scaled(untimed.lines[line], sample.lines[line], factor, kFirstTimedCounter, kFirstLaunchCounter);
  }
  timing::total_lines(untimed);
}

}  // namespace warpglass::simt
