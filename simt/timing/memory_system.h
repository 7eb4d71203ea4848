#pragma once

#include <cstdint>
#include <vector>

#include "simt/core/counters.h"
#include "simt/timing/cache.h"

namespace warpglass::simt::timing {

/// What an SM asks of L2: some sectors of one line.
struct Request {
  enum class Kind : std::uint8_t { Read, Write, Atomic };

  Cycles sent = 0;
  std::uint64_t line = 0;
  std::uint32_t source_line = 0;
  std::uint8_t sectors = 0;
  std::uint8_t repeats = 0;  ///< For an atomic, the most updates of one word.
  Kind kind{};
};

/// Sectors in a mask of four.
inline unsigned count_sectors(unsigned sectors) { return 0x4332322132212110 >> (4 * sectors) & 7; }

/// L2 and DRAM, which stay warm between launches. Each slice and channel is a queue that serves requests in order.
///
/// With two partitions, every line has a home in one, and an SM reads through its own: a line from the other is
/// copied there, at the far latency. Writes and atomics go to the home.
class MemorySystem {
 public:
  explicit MemorySystem(const DeviceSpec& device);

  /// Cycles count from 0 again.
  void begin_launch();
  /// Requests must come in the order they were sent. Returns when the answer reaches the SM.
  Cycles serve(const Request& request, std::uint32_t sm, Counters& counters);

  /// A copy or fill has written this range through L2.
  void note_written(DeviceAddress address, std::uint64_t bytes);
  void flush();

 private:
  struct Channel {
    double free_at = 0;
    std::int64_t unpaired_reads = 0;  ///< Recent sectors read, less those written.
  };

  /// Returns when the slice has served it.
  double pass_slice(std::uint32_t slice, double arrival, double cycles);
  Cache::Line& claim(std::uint32_t partition, std::uint64_t line, double& time, Counters& counters);
  double use_dram(std::uint64_t line, double arrival, unsigned sectors, bool writing);
  /// Brings the sectors into the line's home, and returns when they are there.
  double fetch_home(std::uint32_t home, const Request& request, unsigned sectors, double time, Counters& counters);
  double await_fill(const Cache::Line& line, unsigned sectors, double time) const;
  void note_fill(Cache::Line& line, unsigned sectors, double time);

  DeviceSpec device_;
  double slice_cycles_per_sector_;
  double read_cycles_per_sector_;
  double write_cycles_per_sector_;
  double turnaround_cycles_;  ///< What a sector written among reads costs on top.
  double dram_extra_latency_;
  std::vector<Cache> partitions_;
  std::vector<double> slices_free_at_;
  std::vector<Channel> channels_;
  Cycles launch_start_ = 0;  ///< Added to the times kept in lines, so that those of earlier launches are past.
  Cycles latest_fill_ = 0;
};

}  // namespace warpglass::simt::timing
