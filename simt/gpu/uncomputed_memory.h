// What `--mode forecast` has left out of device memory. In every other mode it stays empty.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "simt/exec/device_memory.h"
#include "simt/gpu/address_set.h"

namespace warpglass::simt {

/// The bytes that a launch would have written, had it been computed. On the device they hold zeros, which take none of
/// the host's memory and are in range as indices. Wherever the host can see them, they are NaN.
class UncomputedMemory {
 public:
  explicit UncomputedMemory(const DeviceMemory& memory) : memory_(memory) {}

  void add(AddressRange range);
  /// The bytes have been written, or handed out afresh.
  void remove(AddressRange range);
  /// Copies values, and that there are none. The ranges may overlap.
  void copy(DeviceAddress to, DeviceAddress from, Bytes bytes);
  /// `copied` has just been taken from this address.
  void mark_on_host(std::span<std::byte> copied, DeviceAddress from) const;

  [[nodiscard]] bool empty() const { return ends_.empty(); }
  [[nodiscard]] bool any_of(AddressRange range) const;
  [[nodiscard]] bool all_of(AddressRange range) const;

  /// Gives the host back the pages of this range that hold only zeros.
  void release_zeros(AddressRange range) const;

 private:
  [[nodiscard]] std::vector<AddressRange> parts_of(AddressRange range) const;
  /// Calls `visit` with each allocation that the range runs through, and the address and the bytes of that part.
  template <class Visit>
  void for_allocations(AddressRange range, Visit visit) const;

  const DeviceMemory& memory_;
  std::map<std::uint64_t, std::uint64_t> ends_;  // By where each range begins. None touches another.
};

/// Zeros some of a device allocation. Its whole pages then take none of the host's memory.
void clear_lazily(std::span<std::byte> bytes);

}  // namespace warpglass::simt
