#include "simt/gpu/uncomputed_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace warpglass::simt {
namespace {

// Below this, a system call costs more than the memory is worth.
constexpr std::size_t kWorthReleasing = 64 << 10;

/// 0x7FFF over and over is NaN in floating point of 16, 32 and 64 bits, and near the largest integer of each width.
void fill_with_nan(std::span<std::byte> bytes, std::uint64_t address) {
  for (std::byte& each : bytes) each = address++ % 2 == 0 ? std::byte{0xFF} : std::byte{0x7F};
}

}  // namespace

void clear_lazily(std::span<std::byte> bytes) {
  static const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  if (bytes.size() >= kWorthReleasing + page) {
    const std::size_t head = -reinterpret_cast<std::uintptr_t>(bytes.data()) % page;
    const std::size_t whole = (bytes.size() - head) / page * page;
    if (::madvise(&bytes[head], whole, MADV_DONTNEED) == 0) {
      std::ranges::fill(bytes.first(head), std::byte{0});
      bytes = bytes.subspan(head + whole);
    }
  }
  std::ranges::fill(bytes, std::byte{0});
}

template <class Visit>
void UncomputedMemory::for_allocations(AddressRange range, Visit visit) const {
  while (range.begin < range.end) {
    const Allocation* allocation = memory_.find(range.begin);
    if (allocation == nullptr) return;
    const std::uint64_t offset = range.begin - allocation->address.value;
    const std::uint64_t bytes = std::min(range.end - range.begin, allocation->bytes.value - offset);
    visit(*allocation, range.begin, std::span(allocation->data + offset, bytes));
    range.begin += bytes;
  }
}

std::vector<AddressRange> UncomputedMemory::parts_of(AddressRange range) const {
  std::vector<AddressRange> parts;
  auto each = ends_.upper_bound(range.begin);
  if (each != ends_.begin()) --each;
  for (; each != ends_.end() && each->first < range.end; ++each) {
    const AddressRange part{std::max(each->first, range.begin), std::min(each->second, range.end)};
    if (part.begin < part.end) parts.push_back(part);
  }
  return parts;
}

bool UncomputedMemory::any_of(AddressRange range) const {
  const auto after = ends_.lower_bound(range.end);
  return range.begin < range.end && after != ends_.begin() && std::prev(after)->second > range.begin;
}

bool UncomputedMemory::all_of(AddressRange range) const {
  const auto after = ends_.upper_bound(range.begin);
  return after != ends_.begin() && std::prev(after)->second >= range.end;
}

void UncomputedMemory::add(AddressRange range) {
  if (range.begin == range.end) return;
  for_allocations(range, [](const Allocation& allocation, std::uint64_t address, std::span<std::byte> bytes) {
    allocation.host != nullptr ? fill_with_nan(bytes, address) : clear_lazily(bytes);
  });
  remove(range);
  if (const auto next = ends_.extract(range.end)) range.end = next.mapped();
  const auto after = ends_.upper_bound(range.begin);
  const bool continues = after != ends_.begin() && std::prev(after)->second == range.begin;
  (continues ? std::prev(after)->second : ends_[range.begin]) = range.end;
}

void UncomputedMemory::remove(AddressRange range) {
  while (any_of(range)) {
    const auto last = std::prev(ends_.lower_bound(range.end));
    if (last->second > range.end) ends_[range.end] = last->second;
    if (last->first < range.begin) {
      last->second = range.begin;
    } else {
      ends_.erase(last);
    }
  }
}

void UncomputedMemory::copy(DeviceAddress to, DeviceAddress from, Bytes bytes) {
  const std::span<const std::byte> source = memory_.bytes(from, bytes);
  const std::span<std::byte> target = memory_.bytes(to, bytes);
  if (bytes == 0) return;
  const std::vector<AddressRange> missing = parts_of({from, from + bytes});
  if (!all_of({from, from + bytes})) std::memmove(target.data(), source.data(), bytes);
  remove({to, to + bytes});
  for (const AddressRange& part : missing) add({part.begin - from.value + to.value, part.end - from.value + to.value});
}

void UncomputedMemory::mark_on_host(std::span<std::byte> copied, DeviceAddress from) const {
  for (const AddressRange& part : parts_of({from, from + copied.size()}))
    fill_with_nan(copied.subspan(part.begin - from.value, part.end - part.begin), part.begin);
}

void UncomputedMemory::release_zeros(AddressRange range) const {
  if (range.end - range.begin < kWorthReleasing) return;
  for_allocations(range, [](const Allocation& allocation, std::uint64_t /*address*/, std::span<std::byte> bytes) {
    const bool is_zero = bytes[0] == std::byte{0} && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0;
    if (is_zero && allocation.host == nullptr) clear_lazily(bytes);
  });
}

}  // namespace warpglass::simt
