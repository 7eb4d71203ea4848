#include "simt/timing/cache.h"

#include <algorithm>

namespace warpglass::simt::timing {

Cache::Cache(std::uint64_t bytes, std::uint32_t ways, ReplacementPolicy policy)
    : ways_(std::clamp<std::uint64_t>(bytes / kLineBytes, 1, ways)),
      sets_(std::max<std::uint64_t>(bytes / kLineBytes / ways_, 1)),
      policy_(policy),
      tags_(std::size_t{sets_} * ways_),
      stamps_(tags_.size()),
      lines_(tags_.size()) {}

Cache::Line* Cache::find_in_set(std::size_t first_way, std::uint32_t tag) {
  // At most one way matches, so a sum finds it with no branch.
  std::uint32_t found = 0;
  for (std::uint32_t way = 0; way < ways_; ++way) found += tags_[first_way + way] == tag ? way + 1 : 0;
  if (found == 0) return nullptr;
  if (policy_ == ReplacementPolicy::Lru) stamps_[first_way + found - 1] = ++time_;
  return &lines_[first_way + found - 1];
}

Cache::Line* Cache::find(std::uint64_t line) {
  return find_in_set(std::size_t{spread(line, sets_)} * ways_, tag_of(line));
}

std::size_t Cache::victim(std::size_t first_way) {
  // Ages, unlike stamps, stay in order when the time wraps around.
  std::uint32_t oldest = 0;
  std::uint32_t oldest_age = 0;
  for (std::uint32_t way = 0; way < ways_; ++way) {
    const std::uint32_t age = tags_[first_way + way] == 0 ? ~0U : time_ - stamps_[first_way + way];
    oldest = age > oldest_age ? way : oldest;
    oldest_age = std::max(age, oldest_age);
  }
  if (policy_ == ReplacementPolicy::Random && oldest_age != ~0U) {
    random_ = random_ * 6364136223846793005 + 1442695040888963407;
    oldest = (random_ >> 33) % ways_;
  }
  return first_way + oldest;
}

Cache::Claim Cache::claim(std::uint64_t line) {
  const std::size_t first_way = std::size_t{spread(line, sets_)} * ways_;
  if (Line* found = find_in_set(first_way, tag_of(line))) return {.line = *found, .evicted_dirty = 0};
  const std::size_t way = victim(first_way);
  const std::uint8_t dirty = lines_[way].dirty;
  tags_[way] = tag_of(line);
  stamps_[way] = ++time_;
  return {.line = lines_[way] = {}, .evicted_dirty = dirty};
}

void Cache::clear() {
  std::ranges::fill(tags_, 0);
  std::ranges::fill(lines_, Line{});
}

}  // namespace warpglass::simt::timing
