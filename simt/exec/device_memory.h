#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "simt/base/units.h"

namespace warpglass::simt {

/// What memory holds before anything writes it. As a float or an int it is near -10^9, so it cannot pass for a zero.
inline constexpr std::byte kUnwrittenByte{0xCD};
inline constexpr std::uint32_t kUnwrittenWord = 0xCDCDCDCD;

enum class MemoryKind {
  Device,
  Variable,  ///< A module's global or constant variable.
  Managed,   ///< This and the next are mapped on the host at their device address, apart from the simulator's `data`.
  Pinned,
  Registered,  ///< The host's own memory, lent to the device.
  Checkers,    ///< The checkers' own, which takes no room and moves no other allocation.
};

inline bool is_shared_with_host(MemoryKind kind) {
  return kind == MemoryKind::Managed || kind == MemoryKind::Pinned || kind == MemoryKind::Registered;
}

/// Whether the host's own threads may see a write to such memory, or write beside it, while a kernel runs. It must then
/// not be made on trial and undone.
inline bool is_seen_by_host(MemoryKind kind, bool is_atomic) {
  return kind == MemoryKind::Pinned || kind == MemoryKind::Registered || (kind == MemoryKind::Managed && is_atomic);
}

struct Allocation {
  DeviceAddress address = 0;
  Bytes bytes = 0;
  std::byte* data = nullptr;
  std::byte* host = nullptr;  ///< Where the program's host code finds it, if it can. Its own memory is `data` too.
  MemoryKind kind{};
  std::string name;    ///< Of a variable; otherwise empty.
  Bytes reserved = 0;  ///< What was allocated; `resize` may leave `bytes` smaller.

  [[nodiscard]] bool holds(DeviceAddress first, Bytes length) const {
    return first - address <= bytes && length <= bytes - (first - address);
  }
};

class DeviceHeap;
class MemoryPool;

/// The global address space. Addresses are the same on every run, allocations lie far apart so that an overrun
/// misses its neighbour, and freed addresses are not handed out again.
class DeviceMemory {
 public:
  explicit DeviceMemory(Bytes capacity);
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;
  ~DeviceMemory();

  /// Zeroed and aligned to 512 bytes or more. Throws ErrorKind::Limit if the device is full.
  DeviceAddress allocate(Bytes bytes, MemoryKind kind = MemoryKind::Device, std::string name = {});
  /// Fills a new allocation with kUnwrittenByte. A large one still takes the host's memory only as it is written.
  void poison(DeviceAddress address);
  /// Lets kernels and copies reach only so many of the reserved bytes, for an allocator that reuses blocks.
  void resize(DeviceAddress address, Bytes bytes);
  /// Makes host memory reachable by kernels at its own address, until it is freed.
  void register_host(std::span<std::byte> memory);
  /// Moves a variable's bytes into the host's own memory, which makes it a managed one.
  void move_to_host(DeviceAddress variable, std::byte* host);
  /// Throws ErrorKind::Input unless a live allocation starts at `address`.
  void free(DeviceAddress address);

  /// The live allocation that holds this address, or null.
  [[nodiscard]] const Allocation* find(DeviceAddress address) const;
  /// The freed allocation that held it, if that was recent, or null.
  [[nodiscard]] const Allocation* find_freed(DeviceAddress address) const;
  /// The bytes behind a range. Throws ErrorKind::Input unless one allocation holds it all.
  [[nodiscard]] std::span<std::byte> bytes(DeviceAddress address, Bytes length) const;
  /// Where a bad address lies: "0 bytes past the end of a 64-byte allocation at 0x...".
  [[nodiscard]] std::string describe(DeviceAddress address) const;

  /// What device code has allocated. The functions above find its blocks too, but `allocations` does not list them.
  [[nodiscard]] DeviceHeap& heap() const { return *heap_; }
  /// What the program's own allocator has cut out of allocations. Of the functions above, only `describe` knows of it.
  [[nodiscard]] MemoryPool& pool() const { return *pool_; }

  [[nodiscard]] const std::map<DeviceAddress, Allocation>& allocations() const { return live_; }
  static bool is_in_address_space(DeviceAddress address) { return address >= kFirstAddress && address < kEndAddress; }
  [[nodiscard]] bool shares_any_with_host() const { return shared_with_host_ != 0; }
  [[nodiscard]] Bytes capacity() const { return capacity_; }
  [[nodiscard]] Bytes used() const { return used_; }
  [[nodiscard]] Bytes peak() const { return peak_; }
  void restart_peak() { peak_ = used_; }

  Bytes largest_poisoned = ~std::uint64_t{0};  ///< `poison` leaves a larger allocation as it is.

 private:
  // A range that Linux leaves free in a process, so that managed memory can be mapped at its device address.
  static constexpr DeviceAddress kFirstAddress = 0x2000'0000'0000;
  static constexpr DeviceAddress kEndAddress = 0x5000'0000'0000;

  std::map<DeviceAddress, Allocation> live_;
  std::deque<Allocation> freed_;
  std::unique_ptr<DeviceHeap> heap_;
  std::unique_ptr<MemoryPool> pool_;
  DeviceAddress next_ = kFirstAddress;
  DeviceAddress next_for_checkers_ = kFirstAddress / 2;
  Bytes capacity_;
  Bytes used_ = 0;
  Bytes peak_ = 0;
  std::size_t shared_with_host_ = 0;
};

}  // namespace warpglass::simt
