#include "simt/timing/cache.h"

#include <algorithm>
#include <span>

namespace warpglass::simt::timing {

Cache::Cache(std::uint64_t bytes, std::uint32_t ways, ReplacementPolicy policy)
    : ways_(std::clamp<std::uint64_t>(bytes / kLineBytes, 1, ways)),
      sets_((std::max<std::uint64_t>(bytes / kLineBytes / ways_, 1) - 1) | 1),
      policy_(policy),
      tags_(std::size_t{sets_} * ways_),
      stamps_(tags_.size()),
      lines_(tags_.size()) {}

inline std::uint32_t Cache::tick() {
  // Halving keeps the stamps in order, and the time from wrapping around.
  if (time_ >= 1U << 31) [[unlikely]] {
    for (std::uint32_t& stamp : stamps_) stamp = ceil_div(stamp, 2U);
    time_ = ceil_div(time_, 2U);
  }
  return ++time_;
}

inline Cache::Line* Cache::find(Place place) {
  // At most one way matches, so a sum finds it with no branch.
  const std::uint32_t* tags = &tags_[place.first_way];
  std::uint32_t found = 0;
  for (std::uint32_t way = 0; way < ways_; ++way) found += tags[way] == place.tag ? way + 1 : 0;
  if (found == 0) return nullptr;
  if (policy_ == ReplacementPolicy::Lru) stamps_[place.first_way + found - 1] = tick();
  return &lines_[place.first_way + found - 1];
}

Cache::Line* Cache::find(std::uint64_t line) { return find(place_of(line)); }

inline std::size_t Cache::victim(std::size_t first_way) {
  const std::span stamps = std::span(stamps_).subspan(first_way, ways_);
  std::uint32_t oldest = ~0U;
  for (const std::uint32_t stamp : stamps) oldest = std::min(oldest, stamp);
  if (policy_ == ReplacementPolicy::Random && oldest != 0) {
    random_ = random_ * 6364136223846793005 + 1442695040888963407;
    return first_way + (random_ >> 33) % ways_;
  }
  std::uint32_t way = ways_;
  for (std::uint32_t candidate = 0; candidate < ways_; ++candidate)
    way = std::min(way, stamps[candidate] == oldest ? candidate : ways_);
  return first_way + way;
}

Cache::Claim Cache::claim(std::uint64_t line) {
  const Place place = place_of(line);
  if (Line* found = find(place)) return {.line = *found, .evicted_dirty = 0};
  const std::size_t way = victim(place.first_way);
  const std::uint8_t dirty = lines_[way].dirty;
  tags_[way] = place.tag;
  stamps_[way] = tick();
  return {.line = lines_[way] = {}, .evicted_dirty = dirty};
}

void Cache::clear() {
  std::ranges::fill(tags_, 0);
  std::ranges::fill(stamps_, 0);
  std::ranges::fill(lines_, Line{});
}

}  // namespace warpglass::simt::timing
