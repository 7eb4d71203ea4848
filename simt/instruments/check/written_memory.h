#pragma once

#include <optional>
#include <unordered_map>

#include "simt/exec/device_memory.h"
#include "simt/instruments/check/byte_set.h"

namespace warpglass::simt::check {

/// Which bytes of global memory have been written. Only plain device allocations start out unwritten: variables have
/// initial values, and the host writes managed and pinned memory unseen.
class WrittenMemory {
 public:
  explicit WrittenMemory(const DeviceMemory& memory) : memory_(memory) {}

  /// The allocation that holds this address, or within a pool the tensor. Null if there is none.
  [[nodiscard]] const Allocation* holder_of(DeviceAddress address) const;
  /// Those of the live allocation that starts here. The reference lasts until the next call.
  ByteSet& of(DeviceAddress allocation);
  // Each range lies within one allocation. What goes beyond its first tensor is ignored.
  void add(DeviceAddress first, Bytes bytes);
  /// A copy writes only the bytes that were written in its source.
  void copy(DeviceAddress to, DeviceAddress from, Bytes bytes);
  /// The address of the range's first byte that has not been written, if there is one.
  std::optional<DeviceAddress> first_unwritten(DeviceAddress first, Bytes bytes);
  /// The allocation is unwritten again.
  void forget(DeviceAddress allocation) { allocations_.erase(allocation); }

  /// Device code is about to free it. After a snapshot that may be undone, so the set is kept.
  void note_free(DeviceAddress allocation) {
    if (!saved_) forget(allocation);
  }

  /// Each allocation's set is saved when it is next used, so a snapshot costs only what a launch touches.
  void take_snapshot() { saved_.emplace(); }
  void restore_snapshot();

 private:
  using Sets = std::unordered_map<DeviceAddress, ByteSet, std::hash<std::uint64_t>>;

  [[nodiscard]] bool is_live(DeviceAddress allocation) const;

  const DeviceMemory& memory_;
  Sets allocations_;
  std::optional<Sets> saved_;
};

}  // namespace warpglass::simt::check
