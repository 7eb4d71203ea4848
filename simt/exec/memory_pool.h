#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>

#include "simt/exec/device_memory.h"

namespace warpglass::simt {

/// The tensors that a program's own allocator, such as PyTorch's, cuts out of a few large allocations: its segments.
/// Unlike allocations, tensors lie side by side and reuse addresses.
class MemoryPool {
 public:
  /// `origin` follows "tensor" in messages: "from train.py:12". Tensors that it overlaps are gone.
  void hand_out(const Allocation& segment, DeviceAddress address, Bytes bytes, std::string origin);
  void take_back(DeviceAddress address);
  /// The allocation that starts here is being freed, and may be a segment.
  void forget_segment(DeviceAddress address);

  [[nodiscard]] bool empty() const { return segments_.empty(); }
  /// Whether the address lies in a segment.
  [[nodiscard]] bool spans(DeviceAddress address) const;
  // As those of DeviceMemory.
  [[nodiscard]] const Allocation* find(DeviceAddress address) const;
  [[nodiscard]] const Allocation* find_freed(DeviceAddress address) const;
  [[nodiscard]] std::string describe(DeviceAddress address) const;
  /// Where the address lies as seen from this tensor, and in which other one.
  [[nodiscard]] std::string describe(DeviceAddress address, const Allocation& tensor) const;

  [[nodiscard]] std::size_t tensor_count() const { return live_.size(); }
  /// Grows whenever a tensor is taken back.
  [[nodiscard]] std::uint64_t version() const { return version_; }

 private:
  std::map<DeviceAddress, Bytes> segments_;
  std::map<DeviceAddress, Allocation> live_;
  std::deque<Allocation> freed_;  // The latest first.
  std::uint64_t version_ = 0;
};

}  // namespace warpglass::simt
