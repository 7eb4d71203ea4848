#include "simt/estimate/relocation.h"

#include <algorithm>
#include <set>

#include "simt/timing/sm.h"

namespace warpglass::simt::estimate {

Relocation::Relocation(const Reach& reach, std::span<const std::uint64_t> pointers, const DeviceMemory& memory)
    : pointers_(pointers.begin(), pointers.end()) {
  const auto share_allocation = [&](std::uint64_t a, std::uint64_t b) { return memory.find(a) == memory.find(b); };
  const std::set<std::uint64_t> sorted(pointers.begin(), pointers.end());
  std::vector<AddressRange> spans;
  for (auto [pc, span] : reach.spans) {
    const auto above = sorted.upper_bound(span.begin);
    if (above != sorted.begin() && share_allocation(*std::prev(above), span.begin)) {
      span.begin = *std::prev(above);
    } else if (above != sorted.end() && share_allocation(*above, span.begin)) {
      span.end = std::max(span.end, *above + 1);
    }
    spans.push_back(span);
  }
  std::ranges::sort(spans);
  for (const AddressRange& span : spans) {
    if (arrays_.empty() || span.begin >= arrays_.back().range.end) arrays_.push_back({.range = span});
    arrays_.back().range.end = std::max(arrays_.back().range.end, span.end);
  }
  // A pointer past the end of an array may be the one that it was reached from, backwards.
  for (std::size_t index = 0; index < pointers.size(); ++index) {
    const auto above =
        std::ranges::upper_bound(arrays_, pointers[index], {}, [](const Array& array) { return array.range.begin; });
    if (above != arrays_.begin() && share_allocation(std::prev(above)->range.end - 1, pointers[index]))
      std::prev(above)->pointers.push_back(index);
  }
}

bool Relocation::aim_at(std::span<const std::uint64_t> pointers, const DeviceMemory& memory) {
  const auto shift_of = [&](std::size_t index) { return pointers[index] - pointers_[index]; };
  for (auto& [range, own, shift] : arrays_) {
    shift = own.empty() ? 0 : shift_of(own.front());
    const Allocation* allocation = memory.find(range.begin + shift);
    if (allocation == nullptr || allocation->host != nullptr ||
        !allocation->holds(range.begin + shift, range.end - range.begin) ||
        std::ranges::any_of(own, [&](std::size_t index) { return shift_of(index) != shift_of(own.front()); })) {
      return false;
    }
  }
  return true;
}

template <class Visit>
void Relocation::for_parts(AddressRange range, Visit visit) const {
  auto array = std::ranges::upper_bound(arrays_, range.begin, {}, [](const Array& each) { return each.range.end; });
  for (; array != arrays_.end() && array->range.begin < range.end; ++array)
    visit(AddressRange{std::max(range.begin, array->range.begin), std::min(range.end, array->range.end)}, array->shift);
}

std::vector<AddressRange> Relocation::of(std::span<const AddressRange> ranges) const {
  std::vector<AddressRange> moved;
  for (const AddressRange& range : ranges)
    for_parts(range, [&](AddressRange part, auto shift) { moved.push_back({part.begin + shift, part.end + shift}); });
  std::ranges::sort(moved);
  return moved;
}

Reach Relocation::of(const Reach& reach) const {
  Reach moved{.read = of(reach.read), .written = of(reach.written)};
  for (const Reach::Span& span : reach.spans) moved.spans.push_back({span.pc, of({&span.range, 1}).front()});
  return moved;
}

Footprint Relocation::of(std::span<const Footprint::Step> steps) const {
  Footprint moved;
  for (const Footprint::Step& step : steps) {
    std::vector<Footprint::Run>& runs = moved.steps.emplace_back(step.first_block, step.phase, step.lines).runs;
    runs.reserve(step.runs.size());
    for (const Footprint::Run& run : step.runs) {
      if (run.first * kLinesPerPage >= timing::kFirstLocalLine) runs.push_back(run);
      for_parts({run.first * kPageBytes, (run.first + run.pages) * kPageBytes}, [&](AddressRange part, auto shift) {
        runs.push_back({.first = (part.begin + shift) / kPageBytes,
                        .pages = ceil_div<std::uint64_t>(part.end, kPageBytes) - part.begin / kPageBytes,
                        .use = run.use});
      });
    }
  }
  return moved;
}

}  // namespace warpglass::simt::estimate
