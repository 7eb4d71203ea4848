#pragma once

#include <optional>

#include "warpglass/tensor_data.h"

namespace warpglass {

class Storage {
 public:
  struct Bounds {
    std::int64_t low;
    std::int64_t high;
  };

  Storage(DType dtype, std::int64_t size) : dtype_(dtype), size_(size) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  virtual ~Storage() = default;

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] std::int64_t size() const { return size_; }

  /// Nothing for host memory.
  [[nodiscard]] virtual std::optional<std::uint64_t> device_address() const = 0;
  /// The bytes themselves. On a device this is a look behind the simulation's back, so only checks may use it.
  [[nodiscard]] virtual std::byte* bytes() const = 0;
  /// Copies, which a device counts.
  virtual void read(std::span<std::byte> to, std::size_t first_byte) const = 0;
  virtual void write(std::span<const std::byte> from) = 0;

  /// What is known of integer values without reading them, so that indices are checked with no copy from the device.
  std::optional<Bounds> bounds;

 private:
  DType dtype_;
  std::int64_t size_;
};

/// Its values are not initialised.
std::shared_ptr<Storage> host_storage(DType dtype, std::int64_t size);

/// Element (0, 0, ...).
template <class T>
T* first_element(const TensorData& data) {
  return reinterpret_cast<T*>(data.storage()->bytes()) + data.offset();
}

/// Calls `action` with a zero of the C++ type that a floating `dtype` stands for.
template <class Action>
decltype(auto) with_float_type(DType dtype, Action action) {
  return dtype == DType::Float32 ? action(float{}) : action(double{});
}

/// The same for any type.
template <class Action>
decltype(auto) with_type(DType dtype, Action action) {
  return dtype == DType::Int64 ? action(std::int64_t{}) : with_float_type(dtype, action);
}

/// As a GPU converts: a float that no integer can hold saturates, and a NaN becomes 0.
template <class To, class From>
To convert(From value) {
  if constexpr (std::is_integral_v<To> && std::is_floating_point_v<From>) {
    if (!(value > -0x1p63 && value < 0x1p63)) return value > 0 ? INT64_MAX : value < 0 ? INT64_MIN : 0;
  }
  return static_cast<To>(value);
}

}  // namespace warpglass
