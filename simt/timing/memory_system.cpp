#include "simt/timing/memory_system.h"

#include <algorithm>

namespace warpglass::simt::timing {
namespace {

constexpr unsigned kBurstSectors = 2;  // DRAM moves at least 64 bytes, so a lone sector wastes half.
constexpr std::int64_t kReadsRemembered = 64;

/// Sends consecutive lines to consecutive slices or channels, and scatters strides, as the hardware's hashes do.
std::uint32_t spread(std::uint64_t line, std::uint32_t places) {
  const std::uint64_t turn = line / places;
  const std::uint64_t scrambled = (turn ^ turn >> 15) * 0x9E3779B97F4A7C15;
  const std::uint64_t place = line % places + ((scrambled >> 32) * places >> 32);
  return place < places ? place : place - places;
}

double cycles_per_sector(const DeviceSpec& device, double gb_per_s, std::uint32_t servers) {
  const double bytes_per_cycle = gb_per_s * 1000 / device.clock_mhz / servers;
  return kSectorBytes / bytes_per_cycle;
}

double dram_cycles_per_sector(const DeviceSpec& device, double efficiency) {
  return cycles_per_sector(device, device.dram_peak_gb_per_s * efficiency, device.dram_channels);
}

}  // namespace

MemorySystem::MemorySystem(const DeviceSpec& device)
    : device_(device),
      slice_cycles_per_sector_(cycles_per_sector(device, device.l2_gb_per_s, device.l2_slices)),
      read_cycles_per_sector_(dram_cycles_per_sector(device, device.dram_read_efficiency)),
      write_cycles_per_sector_(dram_cycles_per_sector(device, device.dram_write_efficiency)),
      turnaround_cycles_(std::max(0.0, 2 * dram_cycles_per_sector(device, device.dram_mixed_efficiency) -
                                           read_cycles_per_sector_ - write_cycles_per_sector_)),
      // The device's DRAM latency is an average that includes the far partition for half of the lines.
      dram_extra_latency_(std::max(0.0, static_cast<double>(device.dram_latency - device.l2_latency) -
                                            (device.l2_partitions - 1) * device.l2_far_extra_latency / 2.0)),
      partitions_(device.l2_partitions, Cache(std::uint64_t{device.l2_kib} * 1024 / device.l2_partitions,
                                              device.l2_ways, device.cache_replacement)),
      slices_free_at_(device.l2_slices),
      channels_(device.dram_channels) {}

void MemorySystem::begin_launch() {
  launch_start_ = latest_fill_;
  std::ranges::fill(slices_free_at_, 0);
  std::ranges::fill(channels_, Channel{});
}

double MemorySystem::pass_slice(std::uint32_t slice, double arrival, double cycles) {
  const double start = std::max(arrival, slices_free_at_[slice]);
  slices_free_at_[slice] = start + cycles;
  return start + std::max(0.0, cycles - slice_cycles_per_sector_);
}

double MemorySystem::use_dram(std::uint64_t line, double arrival, unsigned sectors, bool writing) {
  Channel& channel = channels_[spread(line, device_.dram_channels)];
  const std::int64_t moved = std::max(sectors, kBurstSectors);
  double cycles = static_cast<double>(moved) * (writing ? write_cycles_per_sector_ : read_cycles_per_sector_);
  if (writing) cycles += static_cast<double>(std::min(moved, channel.unpaired_reads)) * turnaround_cycles_;
  channel.unpaired_reads =
      std::clamp<std::int64_t>(channel.unpaired_reads + (writing ? -moved : moved), 0, kReadsRemembered);
  const double start = std::max(arrival, channel.free_at);
  channel.free_at = start + cycles;
  return start;
}

Cache::Line& MemorySystem::claim(std::uint32_t partition, std::uint64_t line, double& time, Counters& counters) {
  const auto [claimed, evicted_dirty] = partitions_[partition].claim(line);
  if (evicted_dirty != 0) {
    counters[Counter::DramBytesWritten] += std::uint64_t{count_sectors(evicted_dirty)} * kSectorBytes;
    time = use_dram(line, time, count_sectors(evicted_dirty), true);
  }
  return claimed;
}

double MemorySystem::await_fill(const Cache::Line& line, unsigned sectors, double time) const {
  if ((line.filling & sectors) == 0 || line.filled_at <= launch_start_) return time;
  return std::max(time, static_cast<double>(line.filled_at - launch_start_));
}

void MemorySystem::note_fill(Cache::Line& line, unsigned sectors, double time) {
  line.present |= sectors;
  line.filling = sectors;
  line.filled_at = launch_start_ + static_cast<Cycles>(time);
  latest_fill_ = std::max(latest_fill_, line.filled_at);
}

double MemorySystem::fetch_home(std::uint32_t home, const Request& request, unsigned sectors, double time,
                                Counters& counters) {
  Cache::Line& line = claim(home, request.line, time, counters);
  const unsigned missing = sectors & ~line.present;
  counters[Counter::L2Hits] += count_sectors(sectors & line.present);
  double ready = await_fill(line, sectors, time);
  if (missing != 0) {
    counters[Counter::DramBytesRead] += std::uint64_t{count_sectors(missing)} * kSectorBytes;
    ready = std::max(ready, use_dram(request.line, time, count_sectors(missing), false) + dram_extra_latency_);
    note_fill(line, missing, ready);
  }
  if (request.kind == Request::Kind::Atomic) line.dirty |= sectors;
  return ready;
}

Cycles MemorySystem::serve(const Request& request, std::uint32_t sm, Counters& counters) {
  const std::uint32_t slices_each = device_.l2_slices / device_.l2_partitions;
  const std::uint32_t slice = spread(request.line, device_.l2_slices);
  const std::uint32_t home = slice / slices_each;
  const std::uint32_t own = sm % device_.l2_partitions;
  const unsigned sectors = count_sectors(request.sectors);
  const double far = home == own ? 0 : device_.l2_far_extra_latency;
  const auto sent = static_cast<double>(request.sent);
  counters[Counter::L2Lookups] += sectors;

  double time = 0;
  if (request.kind == Request::Kind::Write) {
    // A write allocates without reading, and hardware counts that as a hit.
    time = pass_slice(slice, sent, sectors * slice_cycles_per_sector_);
    Cache::Line& line = claim(home, request.line, time, counters);
    line.present |= request.sectors;
    line.dirty |= request.sectors;
    counters[Counter::L2Hits] += sectors;
    time += far;
  } else if (request.kind == Request::Kind::Atomic) {
    const double updates = request.repeats * device_.l2_atomic_cycles;
    const double cycles = std::max({sectors * slice_cycles_per_sector_, updates, 1.0});
    time = fetch_home(home, request, request.sectors, pass_slice(slice, sent, cycles), counters) + far;
  } else {
    time = pass_slice(own * slices_each + slice % slices_each, sent, sectors * slice_cycles_per_sector_);
    if (home == own) {
      time = fetch_home(home, request, request.sectors, time, counters);
    } else {
      Cache::Line& copy = claim(own, request.line, time, counters);
      const unsigned missing = request.sectors & ~copy.present;
      counters[Counter::L2Hits] += sectors - count_sectors(missing);
      const double fetched = missing == 0 ? time : fetch_home(home, request, missing, time, counters) + far;
      time = std::max(fetched, await_fill(copy, request.sectors, time));
      if (missing != 0) note_fill(copy, missing, time);
    }
  }
  return static_cast<Cycles>(time) + device_.l2_latency;
}

void MemorySystem::note_written(DeviceAddress address, std::uint64_t bytes) {
  const auto end = ceil_div<std::uint64_t>(address + bytes, kLineBytes);
  const std::uint64_t lines_held = std::uint64_t{device_.l2_kib} * 1024 / kLineBytes;
  const std::uint32_t slices_each = device_.l2_slices / device_.l2_partitions;
  // Of a long range only the end stays. It is left clean, so that no kernel is charged for writing it back.
  for (std::uint64_t line = end - std::min(end - address / kLineBytes, 2 * lines_held); line < end; ++line) {
    partitions_[spread(line, device_.l2_slices) / slices_each].claim(line).line = {.present = 0xF};
  }
}

void MemorySystem::flush() {
  for (Cache& partition : partitions_) partition.clear();
}

}  // namespace warpglass::simt::timing
