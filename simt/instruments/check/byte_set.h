#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>

namespace warpglass::simt::check {

/// Some of the bytes of a range. It takes a bit for each, and only once it is neither empty nor full.
class ByteSet {
 public:
  explicit ByteSet(std::uint64_t size = 0) : size_(size), missing_(size) {}
  ByteSet(const ByteSet& other);
  ByteSet(ByteSet&&) = default;
  ByteSet& operator=(ByteSet&&) = default;

  void clear();
  void add(std::uint64_t first, std::uint64_t count);

  [[nodiscard]] bool is_full() const { return missing_ == 0; }
  /// How many of these bytes it holds.
  [[nodiscard]] std::uint64_t count(std::uint64_t first, std::uint64_t count) const;

 private:
  std::uint64_t size_;
  std::uint64_t missing_;
  std::unique_ptr<std::uint64_t[], decltype(&std::free)> bits_{nullptr, std::free};
};

}  // namespace warpglass::simt::check
