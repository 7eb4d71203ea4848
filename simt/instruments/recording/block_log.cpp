#include "simt/instruments/recording/block_log.h"

#include <algorithm>
#include <bit>

#include "simt/exec/block.h"
#include "simt/exec/memory_access.h"
#include "simt/exec/memory_pool.h"

namespace warpglass::simt::recording {

/// The region that an address lies in, or has just missed.
struct BlockLog::Target {
  Target(const exec::Warp& warp, exec::Place place) {
    if (place.space == Space::Shared) {
      const std::size_t nearest = (place.address + kSharedStride / 2) / kSharedStride - 1;
      if (nearest >= warp.grid.shared_variables.size()) return;
      variable = &warp.grid.shared_variables[nearest];
      start = (nearest + 1) * kSharedStride + variable->offset;
      bytes = variable->bytes;
      data = warp.block.shared.data() + variable->offset;
    } else if (place.space == Space::Global) {
      allocation = allocation_near(warp.grid.environment.memory, place.address);
      if (allocation == nullptr) return;
      start = allocation->address;
      bytes = allocation->bytes;
      data = allocation->data;
    }
  }

  static const Allocation* allocation_near(const DeviceMemory& memory, DeviceAddress address) {
    if (const Allocation* tensor = memory.pool().find(address)) return tensor;
    if (const Allocation* holder = memory.find(address)) return holder;
    if (memory.find_freed(address) != nullptr) return nullptr;
    const Allocation* nearest = nullptr;
    std::uint64_t least = 1 << 20;
    for (const auto& [first, candidate] : memory.allocations()) {
      const std::uint64_t distance = address < first ? first - address : address - first - candidate.bytes;
      if (distance >= least) continue;
      least = distance;
      nearest = &candidate;
    }
    return nearest;
  }

  [[nodiscard]] bool is_region() const { return variable != nullptr || allocation != nullptr; }
  [[nodiscard]] std::int64_t offset_of(exec::Place place) const {
    return static_cast<std::int64_t>(place.address.value - start.value);
  }
  [[nodiscard]] bool holds(exec::Place place, unsigned length) const {
    const std::int64_t offset = offset_of(place);
    return is_region() && (place.space == Space::Shared) == (variable != nullptr) && offset >= 0 &&
           static_cast<std::uint64_t>(offset) + length <= bytes;
  }

  const SharedVariable* variable = nullptr;
  const Allocation* allocation = nullptr;
  DeviceAddress start = 0;
  std::uint64_t bytes = 0;
  const std::byte* data = nullptr;
};

std::uint64_t BlockLog::cost() const {
  return events.size() * sizeof(Event) + offsets_.size() * sizeof(std::int64_t) + bytes_.size() + 4 * ops_;
}

std::span<const std::int64_t> BlockLog::offsets(const Event& event) const {
  return std::span(offsets_).subspan(event.first_offset, std::popcount(event.lanes));
}

bool BlockLog::visit(const Event& event, std::uint32_t line) {
  auto& visited = visited_[event.warp];
  if (std::find(visited.rbegin(), visited.rend(), std::pair(line, event.lanes)) != visited.rend()) return false;
  visited.emplace_back(line, event.lanes);
  return true;
}

void BlockLog::add(const WarpOp& executed) {
  using isa::Effect;
  const exec::Warp& warp = executed.warp;
  const exec::Step& op = warp.grid.executable.steps[executed.pc];
  ++ops_;
  visited_.resize(warp.grid.warps_per_block());
  // The guard of a branch says where lanes go next; all of them execute it.
  const Event event{.pc = op.pc,
                    .lanes = op.effect == Effect::Branch ? warp.paths().top().lanes : executed.lanes,
                    .phase = static_cast<std::uint32_t>(warp.block.barriers_opened),
                    .warp = static_cast<std::uint8_t>(warp.index)};
  if (event.lanes == 0) return;
  const Space space = op.access.space;
  const bool may_reach_array = op.accesses_memory() && !op.access.spill &&
                               (space == Space::Global || space == Space::Shared || space == Space::Generic);
  const bool is_own_step = may_reach_array || op.effect == Effect::Barrier || op.effect == Effect::Exit ||
                           op.effect == Effect::WarpSync || op.effect == Effect::Trap;
  if (is_own_step) {
    // It tells of the line as well as the arithmetic that led up to it did.
    if (mere_line_ == op.line && events.back().warp == event.warp && events.back().lanes == event.lanes)
      events.pop_back();
    mere_line_.reset();
    visit(event, op.line);
    may_reach_array ? add_access(warp, op, event) : events.push_back(event);
  } else if (op.instructions() != 0 && visit(event, op.line)) {
    events.push_back(event);
    mere_line_ = op.line;
  }
  const bool loops = op.effect == Effect::Branch && op.target <= op.pc && executed.lanes != 0;
  if (loops || op.effect == Effect::Barrier) visited_[event.warp].clear();
  if (op.effect == Effect::Exit) exited_threads_ += std::popcount(event.lanes);
  has_finished = exited_threads_ == warp.grid.config.block.volume();
}

std::uint8_t BlockLog::number_of(const Target& target, Pc pc) {
  const bool is_shared = target.variable != nullptr;
  const DeviceAddress address = is_shared ? DeviceAddress{target.variable->offset} : target.start;
  const std::size_t number = std::ranges::find(regions, address, &Region::address) - regions.begin();
  if (number == kMostRegions) {
    lacks_regions = true;
    return Event::kNoRegion;
  }
  if (number == regions.size()) {
    regions.push_back({.space = is_shared ? Space::Shared : Space::Global,
                       .address = address,
                       .bytes = target.bytes,
                       .name = is_shared ? target.variable->name : target.allocation->name,
                       .shape = is_shared ? target.variable->shape : ArrayShape{},
                       .first_access = pc});
  }
  return static_cast<std::uint8_t>(number);
}

// Lanes that go to different regions make an event each.
void BlockLog::add_access(const exec::Warp& warp, const exec::Step& op, Event event) {
  const unsigned bytes = op.access.bytes;
  const std::size_t first_event = events.size();
  std::array<exec::Place, kWarpSize> places;
  isa::for_each_lane(event.lanes, [&](unsigned lane) { places[lane] = exec::place_of(warp, op, lane); });
  bool faults = false;
  for (LaneMask rest = event.lanes; rest != 0; rest &= ~event.lanes) {
    const unsigned leader = std::countr_zero(rest);
    const Target target(warp, places[leader]);
    event.lanes = 0;
    event.first_offset = offsets_.size();
    isa::for_each_lane(rest, [&](unsigned lane) {
      const exec::Place place = places[lane];
      const bool is_within = target.holds(place, bytes);
      if (!is_within && Target(warp, place).start != target.start) return;
      event.lanes |= isa::kLaneBits[lane];
      offsets_.push_back(target.offset_of(place));
      const bool may_fault = place.space == Space::Global || place.space == Space::Shared;
      faults |= may_fault && (!is_within || place.address % bytes != 0);
    });
    event.region = target.is_region() ? number_of(target, op.pc) : Event::kNoRegion;
    if (event.is_access()) regions[event.region].narrowest = std::min(regions[event.region].narrowest, bytes);
    if (event.is_access() && !faults) add_values(warp, op, event, target.data);
    events.push_back(event);
  }
  for (Event& part : std::span(events).subspan(first_event)) part.faults = faults;
}

void BlockLog::add_values(const exec::Warp& warp, const exec::Step& op, Event& event, const std::byte* region) {
  const exec::Grid& grid = warp.grid;
  event.has_values = !op.commutes || regions[event.region].space == Space::Shared || grid.block_count() == 1 ||
                     std::ranges::any_of(grid.environment.instruments, &Instrument::needs_one_thread);
  if (!event.has_values) return;
  const std::size_t bytes = op.access.bytes;
  const std::span<const std::int64_t> where = offsets(event);
  event.first_byte = bytes_.size();
  for (const std::int64_t offset : where) bytes_.insert(bytes_.end(), region + offset, region + offset + bytes);
  if (op.effect == isa::Effect::Load) return;
  if (op.effect == isa::Effect::Store) {
    return isa::for_each_lane(event.lanes, [&](unsigned lane) {
      for (std::size_t word = 0; word * kWordBytes < bytes; ++word) {
        const auto* stored = reinterpret_cast<const std::byte*>(&warp.word(op.source(2 + word))[lane]);
        bytes_.insert(bytes_.end(), stored, stored + std::min<std::size_t>(bytes, kWordBytes));
      }
    });
  }

  // The atomic is yet to run, so it is tried on a copy, in which lanes with one address have one place.
  alignas(isa::Lanes) std::array<std::byte, std::size_t{kWarpSize} * 16> copy{};
  std::copy(bytes_.begin() + event.first_byte, bytes_.end(), copy.begin());
  isa::Lanes places{};
  std::size_t active = 0;
  isa::for_each_lane(event.lanes, [&](unsigned lane) {
    places[lane] = (std::ranges::find(where, where[active++]) - where.begin()) * bytes;
  });
  std::array<isa::Lanes, 4> previous{};
  op.form->update(copy.data(), places, event.lanes, warp, &op.operands[op.result_count + 2], previous.data());
  isa::for_each_lane(event.lanes, [&](unsigned lane) {
    bytes_.insert(bytes_.end(), copy.begin() + places[lane], copy.begin() + places[lane] + bytes);
  });
}

}  // namespace warpglass::simt::recording
