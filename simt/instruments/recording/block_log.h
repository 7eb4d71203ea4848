// What the warps of one block did, in the order in which they did it, with the values that they found and left.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "simt/exec/grid.h"

namespace warpglass::simt::recording {

/// A shared variable or an allocation.
struct Region {
  Space space{};
  DeviceAddress address = 0;  ///< Of a shared variable, its offset in the block's memory.
  std::uint64_t bytes = 0;
  std::string name;
  ArrayShape shape;
  Pc first_access = 0;
  unsigned narrowest = 16;  ///< The fewest bytes that a lane has accessed.
};

/// One warp makes an access, waits at a barrier, exits, or comes to a line.
struct Event {
  static constexpr std::uint8_t kNoRegion = 0xFF;

  [[nodiscard]] bool is_access() const { return region != kNoRegion; }

  Pc pc = 0;
  LaneMask lanes = 0;
  std::uint32_t phase = 0;  ///< How many barriers had opened.
  std::uint8_t warp = 0;
  std::uint8_t region = kNoRegion;
  bool faults = false;     ///< It is out of bounds or misaligned, and so has no effect.
  bool has_values = true;  ///< If not, they depend on the order in which the host's threads ran other blocks.
  std::uint32_t first_offset = 0;
  std::uint32_t first_byte = 0;
};

class BlockLog {
 public:
  /// Beyond so many, an access is logged as a mere line.
  static constexpr std::size_t kMostRegions = 12;

  /// Just before the op takes effect.
  void add(const WarpOp& executed);
  /// Its memory, and something for each op that it has looked at.
  [[nodiscard]] std::uint64_t cost() const;

  // Of an access, each by active lane. One that faults has only the first.
  /// In bytes from the start of the region.
  [[nodiscard]] std::span<const std::int64_t> offsets(const Event& event) const;
  [[nodiscard]] const std::byte* found(const Event& event) const { return &bytes_[event.first_byte]; }
  /// Of a store or an atomic, which accesses so many bytes in each lane.
  [[nodiscard]] const std::byte* left(const Event& event, unsigned bytes) const {
    return found(event) + offsets(event).size() * bytes;
  }

  std::vector<Event> events;
  std::vector<Region> regions;
  bool lacks_regions = false;
  bool is_cut = false;  ///< The block went on beyond the log.
  bool has_finished = false;

 private:
  struct Target;

  void add_access(const exec::Warp& warp, const exec::Step& op, Event event);
  void add_values(const exec::Warp& warp, const exec::Step& op, Event& event, const std::byte* region);
  std::uint8_t number_of(const Target& target, Pc pc);
  /// Returns false if the warp has been there with these lanes since it last looped or met a barrier.
  bool visit(const Event& event, std::uint32_t line);

  std::vector<std::int64_t> offsets_;
  std::vector<std::byte> bytes_;
  std::vector<std::vector<std::pair<std::uint32_t, LaneMask>>> visited_;  // By warp.
  std::optional<std::uint32_t> mere_line_;                                // That of the last event, if it is no more.
  std::uint64_t ops_ = 0;
  std::uint64_t exited_threads_ = 0;
};

}  // namespace warpglass::simt::recording
