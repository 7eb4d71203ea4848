#include "simt/estimate/likeness.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <span>

#include "simt/base/hash.h"
#include "simt/estimate/scaling.h"
#include "simt/exec/device_heap.h"
#include "simt/isa/special_register.h"
#include "simt/timing/load_store_unit.h"

namespace warpglass::simt::estimate {
namespace {

constexpr double kTolerance = 0.03;

bool reads_constants(const Launch& launch) {
  return std::ranges::any_of(launch.executable.program.ops, [](const Op& op) {
    return op.accesses_memory() && op.access.space == Space::Const && op.cost.other != 0;
  });
}

/// Whether the order of its accesses can change the time. It does where blocks come back to more data than L1 holds.
/// The survey does not see which constant or local addresses are used, so there it may too.
bool order_matters(const Launch& launch, const Counters& counters, const Survey& survey) {
  const DeviceSpec& device = launch.environment.device;
  const Occupancy& occupancy = launch.record.occupancy;
  const std::uint64_t resident = std::min<std::uint64_t>(
      occupancy.blocks_per_sm, ceil_div<std::uint64_t>(launch.record.config.grid.volume(), device.sm_count));
  const std::uint64_t half_of_l1 = timing::l1_bytes(device, occupancy.carveout_bytes) / kLineBytes / 2;
  return counters[Counter::LocalLoads] != 0 || reads_constants(launch) ||
         std::ranges::any_of(survey.blocks, [&](const Survey::Blocks& each) {
           return each.facts.work.sectors > each.facts.sectors && each.facts.lines * resident > half_of_l1;
         });
}

}  // namespace

std::optional<std::size_t> parameter_offset(const Constant& constant) {
  const std::size_t in_bank = std::size_t{constant.value} * kWordBytes;
  if (!constant.from_bank || in_bank < isa::kFirstParameterByte) return std::nullopt;
  return in_bank - isa::kFirstParameterByte;
}

std::vector<std::byte> steering_parameters(const Launch& launch) {
  const exec::Executable& code = launch.counting_code();
  std::vector<std::byte> kept(launch.parameters.size());
  for (const exec::Step& step : code.steps) {
    if (step.accesses_memory() && (step.access.space == Space::Param || step.access.space == Space::Generic))
      return {launch.parameters.begin(), launch.parameters.end()};
    if (step.effect == isa::Effect::None && !step.has_value) continue;
    for (unsigned index = step.result_count; index < step.operand_count; ++index) {
      const isa::Slot slot = step.operands[index];
      const std::optional<std::size_t> first =
          slot < 0 ? parameter_offset(code.program.constants[-1 - slot]) : std::nullopt;
      if (!first) continue;
      for (std::size_t at = *first; at < std::min(*first + kWordBytes, kept.size()); ++at)
        kept[at] = launch.parameters[at];
    }
  }
  return kept;
}

std::optional<std::uint64_t> hash_of_inputs(const Launch& launch, const Footprint& footprint) {
  const DeviceMemory& memory = launch.environment.memory;
  std::uint64_t hash = 1;
  const std::vector<std::byte> parameters = steering_parameters(launch);
  for (std::size_t at = 0; at < parameters.size(); at += sizeof(std::uint64_t)) {
    std::uint64_t word = 0;
    std::memcpy(&word, &parameters[at], std::min(sizeof word, parameters.size() - at));
    hash = mix(hash, memory.find(word) != nullptr ? word % kLineBytes : word);
  }
  if (reads_constants(launch)) {
    for (const auto& [address, allocation] : memory.allocations()) {
      if (allocation.kind == MemoryKind::Variable && allocation.bytes <= timing::ConstantCache::kConstantMemoryBytes)
        hash = mix(hash, hash_of_bytes({allocation.data, allocation.bytes.value}));
    }
  }
  for (const Footprint::Step& step : footprint.steps) {
    for (const auto& [first, pages, use] : step.runs) {
      if (!use.steers) continue;
      if ((use.written | use.updated) != 0) return std::nullopt;
      const std::uint64_t begin = first * kPageBytes + std::countr_zero(use.sectors()) * std::uint64_t{kSectorBytes};
      const Allocation* allocation = memory.find(begin);
      if (allocation == nullptr || DeviceHeap::spans(begin)) return std::nullopt;
      const std::uint64_t offset = begin - allocation->address.value;
      const std::uint64_t bytes = std::min((first + pages) * kPageBytes - begin, allocation->bytes.value - offset);
      hash = mix(hash, hash_of_bytes({allocation->data + offset, bytes}));
    }
  }
  return hash;
}

Likeness::Likeness(const Launch& launch, const exec::Measurement& executed, const Survey& survey,
                   const L2Traffic& traffic) {
  // So few of a launch's instructions cannot change its time, unless they lengthen a warp, which add_blocks sees.
  constexpr double kNegligibleShare = 0.002;
  const double few = kNegligibleShare * static_cast<double>(executed.launch[Counter::Instructions]);
  figures_.reserve(executed.lines.size() + 2 * kWarpSize);
  add_footprint(survey.footprint, traffic);
  add_blocks(launch, survey);
  for (const Counters& line : executed.lines) add(line[Counter::Instructions], few);
  add(executed.launch[Counter::Fp64Instructions]);
  add(executed.launch[Counter::TensorInstructions]);
  if (order_matters(launch, executed.launch, survey)) inputs_ = hash_of_inputs(launch, survey.footprint);
}

void Likeness::add(std::uint64_t value, double negligible) {
  const auto exact = static_cast<double>(value);
  figures_.push_back({static_cast<float>(exact), static_cast<float>(std::max(kTolerance * exact, negligible))});
}

/// The sum and the largest of each count, in each of some parts of the grid: a long block costs more at the end.
void Likeness::add_blocks(const Launch& launch, const Survey& survey) {
  constexpr std::uint64_t kMostParts = 16;
  const std::uint64_t blocks = launch.record.config.grid.volume();
  const std::uint64_t sms = launch.environment.device.sm_count;
  const std::uint64_t part = sms * ceil_div(blocks, sms * kMostParts);
  for (std::uint64_t first = 0; first < blocks; first += part) {
    std::array<std::uint64_t, 7> sums{};
    std::array<std::uint64_t, 7> largest{};
    survey.for_blocks(first, first + part, [&](const Survey::Blocks& each) {
      const auto& [work, sectors, lines, accesses] = each.facts;
      const std::array counts{work.ops,          work.longest_warp, work.sectors, work.wavefronts,
                              work.atomic_turns, sectors,           lines};
      for (std::size_t index = 0; index < counts.size(); ++index) {
        sums[index] += counts[index] * (each.end - each.first);
        largest[index] = std::max(largest[index], counts[index]);
      }
    });
    for (const std::uint64_t sum : sums) add(sum);
    for (const std::uint64_t most : largest) add(most);
  }
}

void Likeness::add_footprint(const Footprint& footprint, const L2Traffic& traffic) {
  std::uint64_t sectors = 0;
  std::uint64_t pages_touched = 0;
  std::uint64_t most_crowded = 0;  // Updates of one page queue at few slices.
  for (const Footprint::Step& step : footprint.steps) {
    for (const auto& [first, pages, use] : step.runs) {
      sectors += pages * count_ones(use.sectors());
      pages_touched += pages;
      if ((use.updated | use.written) != 0)
        most_crowded = std::max<std::uint64_t>(most_crowded, use.visits / use.lines());
    }
  }
  add(traffic.moved.fetched);
  add(traffic.moved.written_back);
  add(traffic.evicted_lines == 0 ? 0 : traffic.moved.close_calls,
      kTolerance * static_cast<double>(traffic.moved.fetched));
  add(traffic.moved.crossed);
  traffic_figures_ = figures_.size();
  add(sectors);
  add(footprint.lines());
  add(pages_touched);
  add(most_crowded);
}

bool Likeness::is_like(const Likeness& other, double negligible_sectors) const {
  if (!inputs_ || inputs_ != other.inputs_ || figures_.size() != other.figures_.size()) return false;
  for (std::size_t index = 0; index < figures_.size(); ++index) {
    const Figure& a = figures_[index];
    const Figure& b = other.figures_[index];
    const double slack =
        std::max<double>(std::min(a.slack, b.slack), index < traffic_figures_ ? negligible_sectors : 0);
    if (std::abs(a.value - b.value) > slack) return false;
  }
  return true;
}

}  // namespace warpglass::simt::estimate
