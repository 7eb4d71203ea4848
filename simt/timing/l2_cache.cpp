#include "simt/timing/l2_cache.h"

#include <algorithm>
#include <bit>
#include <ranges>

namespace warpglass::simt::timing {
namespace {

constexpr std::size_t kMostRangesWaiting = 256;
constexpr std::uint64_t kFirstCopy = std::uint64_t{1} << 43;  // Added to the number of a line that is not at home.

std::uint32_t coin(std::uint64_t number) { return number * 0x9E3779B97F4A7C15 >> 63; }

double cycles_per_repeat(const Request& atomic, const DeviceSpec& device) {
  return atomic.kind == Request::Kind::IntegerAtomic ? device.l2_integer_atomic_cycles : device.l2_atomic_cycles;
}

double cycles_per_updated_sector(const Request& atomic, const DeviceSpec& device) {
  if (atomic.kind == Request::Kind::IntegerAtomic) return device.l2_integer_atomic_cycles;
  return atomic.kind == Request::Kind::FloatAtomic ? device.l2_float_atomic_sector_cycles
                                                   : device.l2_double_atomic_sector_cycles;
}

}  // namespace

L2Cache::L2Cache(const DeviceSpec& device)
    : device_(device),
      slices_each_(device.l2_slices / device.l2_partitions),
      run_shift_(std::countr_zero(device.l2_lines_together)),
      slice_shift_(std::countr_zero(device.l2_slice_lines)),
      slice_cycles_(cycles_per_sector(device.l2_gb_per_s, device.l2_slices, device.clock_mhz)),
      dram_(device),
      // The device's DRAM latency is an average, which includes refresh and the far partition for half of the lines.
      dram_extra_latency_(std::max(0.0, device.dram_latency - device.l2_latency - dram_.mean_refresh_wait() -
                                            (device.l2_partitions - 1) * device.l2_far_extra_latency / 2.0)),
      slices_(device.l2_slices),
      partitions_(device.l2_partitions,
                  Cache(Bytes{device.l2_kib} * kKiB / device.l2_partitions, device.l2_ways, device.cache_replacement)) {
}

void L2Cache::begin_launch() {
  bring_in_touched();
  launch_start_ = latest_fill_;
  dram_bytes_read = dram_bytes_written = 0;
  std::ranges::fill(slices_, Slice{});
  dram_.begin_launch();
}

// Of two neighbouring runs of lines, each partition has one, so that a range fills the sets of both evenly.
inline L2Cache::Place L2Cache::place_of(std::uint64_t line) const {
  if (partitions_.size() == 1) return {.home = 0, .number = line};
  const std::uint64_t run = line >> run_shift_;
  return {.home = static_cast<std::uint32_t>(run % 2) ^ coin(run / 2),
          .number = (run / 2 << run_shift_) + (line - (run << run_shift_))};
}

inline std::uint64_t L2Cache::line_at(Place place) const {
  if (partitions_.size() == 1) return place.number;
  const std::uint64_t pair = place.number >> run_shift_;
  return place.number + ((pair + (place.home ^ coin(pair))) << run_shift_);
}

// Hardware merges reads of the same lines on their way, so that few pile up at a slice. Spreading them more finely than
// writes stands in for that.
inline std::uint32_t L2Cache::slice_at(Place place, Request::Kind kind) const {
  return spread(kind == Request::Kind::Read ? place.number : place.number >> slice_shift_, slices_each_);
}

inline Cache::Line& L2Cache::claim(Visit& visit, std::uint32_t partition) {
  const Cache::Claim claimed =
      partitions_[partition].claim(visit.place.number + (partition == visit.place.home ? 0 : kFirstCopy));
  if (claimed.evicted_dirty != 0) {
    const Bytes bytes = count_sectors(claimed.evicted_dirty) * kSectorBytes;
    visit.counters[Counter::DramBytesWritten] += bytes;
    dram_bytes_written += bytes;
    const double taken = dram_.write(line_at({partition, claimed.evicted}), claimed.evicted_dirty,
                                     static_cast<double>(visit.request.sent));
    // A read has its own wait for DRAM. Nothing else would hold a stream of writes back.
    if (visit.request.kind == Request::Kind::Write) visit.time = std::max(visit.time, taken);
  }
  return claimed.line;
}

inline void L2Cache::await_fill(Visit& visit, const Cache::Line& line, unsigned sectors) const {
  if ((line.filling & sectors) == 0 || line.filled_at <= launch_start_) return;
  visit.time = std::max(visit.time, static_cast<double>(line.filled_at - launch_start_));
}

inline void L2Cache::note_fill(const Visit& visit, Cache::Line& line, unsigned sectors) {
  line.present |= sectors;
  line.filling = (line.filled_at > launch_start_ + visit.request.sent ? line.filling : 0) | sectors;
  line.filled_at = std::max(line.filled_at, launch_start_ + whole_cycles(visit.time));
  latest_fill_ = std::max(latest_fill_, line.filled_at);
}

inline Cache::Line& L2Cache::fetch_home(Visit& visit, unsigned sectors) {
  Cache::Line& line = claim(visit, visit.place.home);
  visit.counters[Counter::L2Hits] += count_sectors(sectors & line.present);
  const double queued = visit.time;
  await_fill(visit, line, sectors);
  if ((sectors & ~line.present) == 0) return line;
  const unsigned fetched = dram_.bursts_of(sectors & ~line.present) & ~line.present;
  const Bytes bytes = count_sectors(fetched) * kSectorBytes;
  visit.counters[Counter::DramBytesRead] += bytes;
  dram_bytes_read += bytes;
  const double started = dram_.read(visit.request.line, fetched, static_cast<double>(visit.request.sent));
  visit.time = std::max(visit.time, std::max(queued, started) + dram_extra_latency_);
  note_fill(visit, line, fetched);
  return line;
}

inline void L2Cache::read(Visit& visit) {
  const unsigned sectors = visit.request.sectors;
  Queue& port = slices_[visit.own * slices_each_ + visit.slice].reads;
  visit.time =
      std::max(visit.time, port.join(static_cast<double>(visit.request.sent), count_sectors(sectors) * slice_cycles_));
  if (visit.place.home == visit.own) {
    fetch_home(visit, sectors);
    return;
  }
  Cache::Line& copy = claim(visit, visit.own);
  const unsigned missing = sectors & ~copy.present;
  visit.counters[Counter::L2Hits] += count_sectors(sectors & copy.present);
  if (missing != 0) {
    fetch_home(visit, missing);
    visit.time += device_.l2_far_extra_latency;
  }
  await_fill(visit, copy, sectors);
  if (missing != 0) note_fill(visit, copy, missing);
}

inline void L2Cache::write(Visit& visit) {
  const unsigned sectors = count_sectors(visit.request.sectors);
  Queue& port = slices_[visit.place.home * slices_each_ + visit.slice].writes;
  visit.time = std::max(visit.time, port.join(static_cast<double>(visit.request.sent), cycles_at_slice(visit.request)));
  // A write allocates without reading, and hardware counts that as a hit.
  Cache::Line& line = claim(visit, visit.place.home);
  line.present |= visit.request.sectors;
  line.dirty |= visit.request.sectors;
  visit.counters[Counter::L2Hits] += sectors;
}

// A slice updates the words of a sector at once, and one word again only after the last update.
double L2Cache::cycles_at_slice(const Request& request) const {
  const unsigned sectors = count_sectors(request.sectors);
  if (request.kind == Request::Kind::Read) return sectors * slice_cycles_;
  const double write_cycles = slice_cycles_ / device_.l2_write_efficiency;
  if (request.kind == Request::Kind::Write) return sectors * write_cycles;
  return std::max(sectors * std::max(write_cycles, cycles_per_updated_sector(request, device_)),
                  request.repeats * cycles_per_repeat(request, device_));
}

double L2Cache::cycles_before_last_update(const Request& request) const {
  const double last =
      std::max({slice_cycles_, cycles_per_updated_sector(request, device_), cycles_per_repeat(request, device_)});
  return std::max(0.0, cycles_at_slice(request) - last);
}

void L2Cache::update(Visit& visit) {
  const Request& request = visit.request;
  Queue& port = slices_[visit.place.home * slices_each_ + visit.slice].writes;
  const double start = port.join(static_cast<double>(request.sent), cycles_at_slice(request));
  visit.time = std::max(visit.time, start + cycles_before_last_update(request));
  fetch_home(visit, request.sectors).dirty |= request.sectors;
  visit.time += device_.l2_atomic_extra_latency;
}

std::uint32_t L2Cache::home_of(std::uint64_t line) const { return place_of(line).home; }

std::uint32_t L2Cache::slice_of(const Request& request, std::uint32_t sm) const {
  const Place place = place_of(request.line);
  const std::uint32_t partition = request.kind == Request::Kind::Read ? partition_near(sm, device_) : place.home;
  return partition * slices_each_ + slice_at(place, request.kind);
}

void L2Cache::prefetch_for(const Request& request, std::uint32_t sm) const {
  const Place place = place_of(request.line);
  const std::uint32_t own = partition_near(sm, device_);
  partitions_[place.home].prefetch_set(place.number);
  if (own != place.home && request.kind == Request::Kind::Read)
    partitions_[own].prefetch_set(place.number + kFirstCopy);
}

Cycles L2Cache::serve(const Request& request, std::uint32_t sm, double crossed_link, Counters& counters) {
  counters[Counter::L2Lookups] += count_sectors(request.sectors);
  const Place place = place_of(request.line);
  Visit visit{.request = request,
              .counters = counters,
              .place = place,
              .slice = slice_at(place, request.kind),
              .own = partition_near(sm, device_),
              .time = crossed_link};
  if (request.kind == Request::Kind::Read) {
    read(visit);
  } else {
    request.kind == Request::Kind::Write ? write(visit) : update(visit);
    if (visit.place.home != visit.own) visit.time += device_.l2_far_extra_latency;
  }
  return whole_cycles(visit.time) + device_.l2_latency;
}

L2Cache::Moved& L2Cache::Moved::operator+=(const Moved& other) {
  missed += other.missed;
  fetched += other.fetched;
  crossed += other.crossed;
  written_back += other.written_back;
  bursts_written_back += other.bursts_written_back;
  close_calls += other.close_calls;
  lines_written_back += other.lines_written_back;
  return *this;
}

void L2Cache::pass(const LineUse& use, Moved& moved, Backup& backup) {
  const auto claim_in = [&](std::uint32_t partition, std::uint64_t number, unsigned sectors) -> Cache::Line& {
    if (partitions_[partition].is_close_call(number, backup[partition]))
      moved.close_calls += count_sectors(dram_.bursts_of(sectors));
    partitions_[partition].save_set(number, backup[partition]);
    const Cache::Claim claimed = partitions_[partition].claim(number);
    moved.written_back += count_sectors(claimed.evicted_dirty);
    moved.bursts_written_back += count_sectors(dram_.bursts_of(claimed.evicted_dirty));
    moved.lines_written_back += claimed.evicted_dirty != 0 ? 1 : 0;
    return claimed.line;
  };
  // Footprints run through consecutive lines, and the host's own caches hold few of the tags.
  constexpr std::uint64_t kLookAhead = 4;
  const Place ahead = place_of(use.line + kLookAhead);
  partitions_[ahead.home].prefetch_set(ahead.number);
  if (partitions_.size() > 1 && use.read[1 - ahead.home] != 0)
    partitions_[1 - ahead.home].prefetch_set(ahead.number + kFirstCopy);

  const Place place = place_of(use.line);
  unsigned wanted = use.read[place.home] | use.updated;
  if (const unsigned from_afar = use.read[1 - place.home]; from_afar != 0) {
    Cache::Line& copy = claim_in(1 - place.home, place.number + kFirstCopy, from_afar);
    moved.crossed += count_sectors(from_afar & ~copy.present);
    wanted |= from_afar & ~copy.present;
    copy.present |= from_afar;
  }
  if ((wanted | use.written) == 0) return;
  Cache::Line& line = claim_in(place.home, place.number, wanted | use.written);
  if (use.is_written_first) line.present |= use.written;
  const unsigned fetched = dram_.bursts_of(wanted & ~line.present) & ~line.present;
  moved.missed += count_sectors(wanted & ~line.present);
  moved.fetched += count_sectors(fetched);
  line.present |= fetched | use.written;
  line.dirty |= use.written | use.updated;
}

void L2Cache::start(Backup& backup) const {
  for (std::size_t index = 0; index < partitions_.size(); ++index) partitions_[index].start(backup[index]);
}

void L2Cache::restore(const Backup& backup) {
  for (std::size_t index = 0; index < partitions_.size(); ++index) partitions_[index].restore(backup[index]);
}

std::uint64_t L2Cache::evictions() const {
  std::uint64_t all = 0;
  for (const Cache& partition : partitions_) all += partition.evictions();
  return all;
}

std::uint64_t L2Cache::lines_to_bring_in() const {
  std::uint64_t all = 0;
  for (const Lines& lines : touched_) all += lines.end - lines.first;
  return all;
}

// Ranges wait for the next launch, by when most have been touched again or pushed out.
void L2Cache::note_touched(DeviceAddress address, Bytes bytes) {
  if (bytes == 0) return;
  const Lines lines{.first = address / kLineBytes, .end = ceil_div<std::uint64_t>(address + bytes, kLineBytes)};
  std::erase(touched_, lines);
  touched_.push_back(lines);
  if (touched_.size() == kMostRangesWaiting) bring_in_touched();
}

void L2Cache::bring_in_touched() {
  // Twice its size leaves nothing older in L2, however the lines fall on the sets.
  std::uint64_t room = 2 * capacity();
  for (Lines& lines : std::views::reverse(touched_)) {
    lines.first = lines.end - std::min(room, lines.end - lines.first);
    room -= lines.end - lines.first;
  }
  // The lines are not marked dirty, so that no kernel is charged for writing them back.
  for (const Lines& lines : touched_) {
    for (std::uint64_t line = lines.first; line < lines.end; ++line) {
      const Place place = place_of(line);
      partitions_[place.home].claim(place.number).line.present = 0b1111;
    }
  }
  touched_.clear();
}

void L2Cache::flush() {
  touched_.clear();
  for (Cache& partition : partitions_) partition.clear();
}

}  // namespace warpglass::simt::timing
