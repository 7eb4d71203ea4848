#include "simt/exec/device_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ranges>
#include <vector>

#include "simt/base/error.h"
#include "simt/base/page_table.h"
#include "simt/exec/device_heap.h"
#include "simt/exec/memory_pool.h"

namespace warpglass::simt {
namespace {

constexpr Bytes kAllocationAlignment = 64 << 10;  // The largest page size in use.
constexpr Bytes kLeastGap = 1 << 20;
constexpr std::size_t kFreedRemembered = 4096;

constexpr Bytes kPoisonBytes = 16 << 20;

bool is_on_host_too(MemoryKind kind) { return kind == MemoryKind::Managed || kind == MemoryKind::Pinned; }
bool is_mapped(Bytes bytes) { return bytes >= 4 * kPoisonBytes; }
bool uses_capacity(MemoryKind kind) { return kind <= MemoryKind::Managed; }

std::byte* on_host(DeviceAddress address) {
  return reinterpret_cast<std::byte*>(address.value);  // NOLINT(performance-no-int-to-ptr)
}

std::byte* obtain(DeviceAddress address, Bytes bytes, MemoryKind kind) {
  if (is_on_host_too(kind)) return map_twice(address, bytes + 1);
  if (!is_mapped(bytes)) return static_cast<std::byte*>(std::calloc(bytes + 1, 1));
  void* mapped = mmap(nullptr, bytes + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return mapped != MAP_FAILED ? static_cast<std::byte*>(mapped) : nullptr;
}

void release(const Allocation& allocation) {
  if (allocation.host == allocation.data) return;
  if (allocation.host != nullptr) return unmap_twice(allocation.host, allocation.data, allocation.reserved + 1);
  if (is_mapped(allocation.reserved)) {
    munmap(allocation.data, allocation.reserved + 1);
  } else {
    std::free(allocation.data);
  }
}

/// Maps one file of poison over and over, copy on write. Returns how many bytes it has covered.
Bytes map_poison(std::byte* data, Bytes bytes) {
  static const int file = [] {
    const int created = memfd_create("unwritten", MFD_CLOEXEC);
    const std::vector<std::byte> poison(kPoisonBytes, kUnwrittenByte);
    return write(created, poison.data(), poison.size()) == kPoisonBytes.value ? created : -1;
  }();
  Bytes covered = 0;
  while (covered + kPoisonBytes <= bytes &&
         mmap(data + covered, kPoisonBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, file, 0) != MAP_FAILED) {
    covered += kPoisonBytes;
  }
  return covered;
}

std::string name_of(const Allocation& allocation) {
  if (!allocation.name.empty()) return fmt::format("the {}-byte variable {}", allocation.bytes, allocation.name);
  return fmt::format("a {}-byte allocation at {:#x}", allocation.bytes, allocation.address);
}

}  // namespace

DeviceMemory::DeviceMemory(Bytes capacity)
    : heap_(std::make_unique<DeviceHeap>()), pool_(std::make_unique<MemoryPool>()), capacity_(capacity) {}

DeviceMemory::~DeviceMemory() {
  for (const auto& [address, allocation] : live_) release(allocation);
}

DeviceAddress DeviceMemory::allocate(Bytes bytes, MemoryKind kind, std::string name) {
  if (uses_capacity(kind) && bytes > capacity_ - used_) {
    fail(ErrorKind::Limit, "out of device memory: {} bytes were asked for, and {} of {} are free", bytes,
         capacity_ - used_, capacity_);
  }
  DeviceAddress& next = kind == MemoryKind::Checkers ? next_for_checkers_ : next_;
  const DeviceAddress address = next;
  std::byte* data = bytes < (kEndAddress - address) / 4 ? obtain(address, bytes, kind) : nullptr;
  if (data == nullptr) fail(ErrorKind::Limit, "the host cannot hold {} more bytes of device memory", bytes);
  next += round_up(bytes + std::max(bytes, kLeastGap), kAllocationAlignment);
  live_[address] = {.address = address,
                    .bytes = bytes,
                    .data = data,
                    .host = is_on_host_too(kind) ? on_host(address) : nullptr,
                    .kind = kind,
                    .name = std::move(name),
                    .reserved = bytes};
  if (uses_capacity(kind)) used_ += bytes;
  if (is_on_host_too(kind)) ++shared_with_host_;
  peak_ = std::max(peak_, used_);
  return address;
}

void DeviceMemory::poison(DeviceAddress address) {
  const Allocation& allocation = live_.at(address);
  if (allocation.reserved > largest_poisoned) return;
  const bool is_large = is_mapped(allocation.reserved);
  std::fill(allocation.data + (is_large ? map_poison(allocation.data, allocation.reserved) : Bytes{0}),
            allocation.data + allocation.reserved, kUnwrittenByte);
}

void DeviceMemory::resize(DeviceAddress address, Bytes bytes) {
  Allocation& allocation = live_.at(address);
  allocation.bytes = std::min(bytes, allocation.reserved);
}

void DeviceMemory::register_host(std::span<std::byte> memory) {
  const DeviceAddress address = reinterpret_cast<std::uintptr_t>(memory.data());
  const auto next = live_.lower_bound(address);
  if (find(address) != nullptr || (next != live_.end() && next->first - address < memory.size())) {
    fail(ErrorKind::Input, "the host memory at {:#x} is already reachable from the device", address);
  }
  live_[address] = {.address = address,
                    .bytes = memory.size(),
                    .data = memory.data(),
                    .host = memory.data(),
                    .kind = MemoryKind::Registered};
  ++shared_with_host_;
}

void DeviceMemory::move_to_host(DeviceAddress variable, std::byte* host) {
  Allocation& allocation = live_.at(variable);
  std::copy_n(allocation.data, allocation.bytes.value, host);
  release(allocation);
  allocation.data = allocation.host = host;
  allocation.kind = MemoryKind::Managed;
  ++shared_with_host_;
}

void DeviceMemory::free(DeviceAddress address) {
  auto node = live_.extract(address);
  if (node.empty()) fail(ErrorKind::Input, "cannot free {:#x}, which is {}", address, describe(address));
  release(node.mapped());
  pool_->forget_segment(address);
  if (uses_capacity(node.mapped().kind)) used_ -= node.mapped().reserved;
  if (node.mapped().host != nullptr) --shared_with_host_;
  node.mapped().data = node.mapped().host = nullptr;
  freed_.push_front(std::move(node.mapped()));
  if (freed_.size() > kFreedRemembered) freed_.pop_back();
}

const Allocation* DeviceMemory::find(DeviceAddress address) const {
  if (DeviceHeap::spans(address)) return heap_->find(address);
  const auto after = live_.upper_bound(address);
  if (after == live_.begin()) return nullptr;
  const Allocation& allocation = std::prev(after)->second;
  return allocation.holds(address, 1) ? &allocation : nullptr;
}

const Allocation* DeviceMemory::find_freed(DeviceAddress address) const {
  if (DeviceHeap::spans(address)) return heap_->find_freed(address);
  const auto found = std::ranges::find_if(freed_, [&](const Allocation& freed) { return freed.holds(address, 1); });
  return found == freed_.end() ? nullptr : &*found;
}

std::span<std::byte> DeviceMemory::bytes(DeviceAddress address, Bytes length) const {
  if (length == 0) return {};
  const Allocation* allocation = find(address);
  if (allocation == nullptr || !allocation->holds(address, length)) {
    fail(ErrorKind::Input, "cannot reach {} bytes at {:#x}, which is {}", length, address, describe(address));
  }
  return {allocation->data + (address - allocation->address), length};
}

std::string DeviceMemory::describe(DeviceAddress address) const {
  if (DeviceHeap::spans(address)) return heap_->describe(address);
  if (pool_->spans(address)) return pool_->describe(address);
  if (const Allocation* live = find(address))
    return fmt::format("{} bytes into {}", address - live->address, name_of(*live));
  if (const Allocation* freed = find_freed(address)) {
    return fmt::format("{} bytes into {} that has been freed", address - freed->address, name_of(*freed));
  }
  constexpr Bytes kNear = std::uint64_t{1} << 35;  // As far as a 32-bit index of doubles reaches.
  const auto after = live_.upper_bound(address);
  const Allocation* below = after == live_.begin() ? nullptr : &std::prev(after)->second;
  const Bytes past = below == nullptr ? kNear : address - below->address - below->bytes;
  const Bytes before = after == live_.end() ? kNear : after->first - address;
  if (below != nullptr && past < kNear && past <= before)
    return fmt::format("{} bytes past the end of {}", past, name_of(*below));
  if (before < kNear) return fmt::format("{} bytes before {}", before, name_of(after->second));
  if (address < DeviceAddress{0} + kLeastGap) return "a null pointer, or an offset from one" + heap_->about_refusal();
  return "not in any allocation: it may be a host pointer, or one that was never set";
}

}  // namespace warpglass::simt
