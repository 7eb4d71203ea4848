#include "simt/exec/memory_pool.h"

#include <fmt/core.h>

#include <algorithm>

namespace warpglass::simt {
namespace {

constexpr std::size_t kFreedTensorsRemembered = 4096;

std::string tensor_name(const Allocation& tensor) {
  return fmt::format("a {}-byte tensor{}{}", tensor.bytes, tensor.name.empty() ? "" : " ", tensor.name);
}

std::string seen_from(const Allocation& tensor, DeviceAddress address) {
  if (address < tensor.address) return fmt::format("{} bytes before {}", tensor.address - address, tensor_name(tensor));
  const Bytes offset = address - tensor.address;
  if (offset < tensor.bytes) return fmt::format("{} bytes into {}", offset, tensor_name(tensor));
  return fmt::format("{} bytes past the end of {}", offset - tensor.bytes, tensor_name(tensor));
}

}  // namespace

void MemoryPool::hand_out(const Allocation& segment, DeviceAddress address, Bytes bytes, std::string origin) {
  segments_[segment.address] = segment.bytes;
  if (const Allocation* overlapped = find(address)) take_back(overlapped->address);
  live_.erase(live_.lower_bound(address), live_.lower_bound(address + bytes));
  live_[address] = {.address = address,
                    .bytes = bytes,
                    .data = segment.data + (address - segment.address),
                    .kind = segment.kind,
                    .name = std::move(origin),
                    .reserved = bytes};
}

void MemoryPool::take_back(DeviceAddress address) {
  auto node = live_.extract(address);
  if (node.empty()) return;
  ++version_;
  node.mapped().data = nullptr;
  freed_.push_front(std::move(node.mapped()));
  if (freed_.size() > kFreedTensorsRemembered) freed_.pop_back();
}

void MemoryPool::forget_segment(DeviceAddress address) {
  const auto segment = segments_.extract(address);
  if (!segment.empty()) live_.erase(live_.lower_bound(address), live_.lower_bound(address + segment.mapped()));
}

bool MemoryPool::spans(DeviceAddress address) const {
  const auto after = segments_.upper_bound(address);
  return after != segments_.begin() && address - std::prev(after)->first < std::prev(after)->second;
}

const Allocation* MemoryPool::find(DeviceAddress address) const {
  const auto after = live_.upper_bound(address);
  return after != live_.begin() && std::prev(after)->second.holds(address, 1) ? &std::prev(after)->second : nullptr;
}

const Allocation* MemoryPool::find_freed(DeviceAddress address) const {
  if (find(address) != nullptr) return nullptr;
  const auto found = std::ranges::find_if(freed_, [&](const Allocation& freed) { return freed.holds(address, 1); });
  return found == freed_.end() ? nullptr : &*found;
}

std::string MemoryPool::describe(DeviceAddress address) const {
  if (const Allocation* freed = find_freed(address)) return seen_from(*freed, address) + " that has been freed";
  const auto after = live_.upper_bound(address);
  const bool follows_tensor =
      after != live_.begin() && std::prev(after)->first >= std::prev(segments_.upper_bound(address))->first;
  return follows_tensor ? seen_from(std::prev(after)->second, address) : "in the pool of tensors, but in none of them";
}

std::string MemoryPool::describe(DeviceAddress address, const Allocation& tensor) const {
  const Allocation* other = find(address);
  const bool is_in_other = other != nullptr && other != &tensor;
  return seen_from(tensor, address) + (is_in_other ? ", and " + seen_from(*other, address) : "");
}

}  // namespace warpglass::simt
