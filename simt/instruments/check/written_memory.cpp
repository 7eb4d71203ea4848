#include "simt/instruments/check/written_memory.h"

#include <algorithm>

#include "simt/exec/device_heap.h"
#include "simt/exec/memory_pool.h"

namespace warpglass::simt::check {
namespace {

Bytes bytes_within(const Allocation& allocation, DeviceAddress first, Bytes bytes) {
  return std::min(bytes, allocation.bytes - (first - allocation.address));
}

}  // namespace

const Allocation* WrittenMemory::holder_of(DeviceAddress address) const {
  return memory_.pool().spans(address) ? memory_.pool().find(address) : memory_.find(address);
}

bool WrittenMemory::is_live(DeviceAddress allocation) const {
  if (memory_.pool().spans(allocation)) return memory_.pool().find(allocation) != nullptr;
  return memory_.allocations().contains(allocation) || memory_.heap().find(allocation) != nullptr;
}

ByteSet& WrittenMemory::of(DeviceAddress allocation) {
  auto known = allocations_.find(allocation);
  if (known == allocations_.end()) {
    // What device code frees after a snapshot may come back.
    const std::size_t live =
        memory_.allocations().size() + memory_.heap().blocks().size() + memory_.pool().tensor_count();
    if (!saved_ && allocations_.size() > 2 * live)
      std::erase_if(allocations_, [&](const auto& entry) { return !is_live(entry.first); });
    const Allocation* part =
        DeviceHeap::spans(allocation) ? memory_.heap().block_at(allocation) : memory_.pool().find(allocation);
    const Allocation& found = part != nullptr ? *part : memory_.allocations().at(allocation);
    known = allocations_.try_emplace(allocation, found.kind == MemoryKind::Device ? found.bytes : Bytes{0}).first;
  }
  if (saved_ && !known->second.is_full()) saved_->try_emplace(allocation, known->second);
  return known->second;
}

void WrittenMemory::add(DeviceAddress first, Bytes bytes) {
  if (const Allocation* allocation = holder_of(first))
    of(allocation->address).add(first - allocation->address, bytes_within(*allocation, first, bytes));
}

std::optional<DeviceAddress> WrittenMemory::first_unwritten(DeviceAddress first, Bytes bytes) {
  const Allocation* allocation = holder_of(first);
  if (allocation == nullptr) return std::nullopt;
  bytes = bytes_within(*allocation, first, bytes);
  const ByteSet& written = of(allocation->address);
  if (written.count(first - allocation->address, bytes) == bytes) return std::nullopt;
  while (written.count(first - allocation->address, 1) != 0) first += 1;
  return first;
}

void WrittenMemory::copy(DeviceAddress to, DeviceAddress from, Bytes bytes) {
  if (!first_unwritten(from, bytes)) return add(to, bytes);
  if (holder_of(to) == nullptr) return;
  bytes = bytes_within(*holder_of(from), from, bytes_within(*holder_of(to), to, bytes));
  const DeviceAddress source_start = holder_of(from)->address;
  const DeviceAddress target_start = holder_of(to)->address;
  const ByteSet source = of(source_start);
  ByteSet& target = of(target_start);
  // Halves the range until each part is wholly written or wholly unwritten.
  const auto copy_part = [&](const auto& self, std::uint64_t offset, std::uint64_t length) -> void {
    const std::uint64_t held = source.count(from - source_start + offset, length);
    if (held == length) target.add(to - target_start + offset, length);
    if (held == length || held == 0) return;
    self(self, offset, length / 2);
    self(self, offset + length / 2, length - length / 2);
  };
  copy_part(copy_part, 0, bytes);
}

void WrittenMemory::restore_snapshot() {
  if (!saved_) return;
  for (auto& [allocation, set] : *saved_) {
    allocations_.erase(allocation);
    if (is_live(allocation)) allocations_.emplace(allocation, std::move(set));
  }
  saved_.reset();
}

}  // namespace warpglass::simt::check
