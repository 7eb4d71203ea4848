// The bottom layer of warpglass::tensor: flat storage, and the shape and strides that give it meaning.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "warpglass/dtype.h"
#include "warpglass/error.h"

namespace warpglass {

using Shape = std::vector<std::int64_t>;
using Strides = std::vector<std::int64_t>;  ///< In elements.

std::string to_string(const Shape& shape);  ///< "(2, 3)"

/// A flat array, in the host's memory or a device's. Only ops that work in place change one.
class Storage;

/// A view of a storage: element (i, j, ...) is at offset + i * strides[0] + j * strides[1] + ...
/// A scalar has shape (1,). A negative `dim` counts from the last.
class TensorData {
 public:
  /// Throws unless every element lies within the storage.
  TensorData(std::shared_ptr<Storage> storage, Shape shape, Strides strides, std::int64_t offset = 0);

  /// Copies row-major values into host memory.
  template <Element T>
  static TensorData from_vector(const std::vector<T>& values, const Shape& shape) {
    if constexpr (std::is_same_v<T, bool>) {  // Its vector holds bits.
      const std::vector<std::uint8_t> bytes(values.begin(), values.end());
      return from_bytes(std::as_bytes(std::span(bytes)), DType::Bool, shape);
    } else {
      return from_bytes(std::as_bytes(std::span(values)), kDTypeOf<T>, shape);
    }
  }
  static TensorData from_bytes(std::span<const std::byte> bytes, DType dtype, const Shape& shape);
  /// Copies an array with any strides, negative ones too. `first` points at element (0, 0, ...).
  static TensorData from_strided(const void* first, DType dtype, const Shape& shape, const Strides& strides);

  /// The values in row-major order, converted to T.
  template <Element T>
  [[nodiscard]] std::vector<T> to_vector() const;
  [[nodiscard]] std::vector<std::byte> to_bytes() const;

  [[nodiscard]] const std::shared_ptr<Storage>& storage() const { return storage_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const Strides& strides() const { return strides_; }
  [[nodiscard]] std::int64_t offset() const { return offset_; }
  [[nodiscard]] int rank() const { return static_cast<int>(shape_.size()); }
  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] std::int64_t size(int dim) const;
  [[nodiscard]] DType dtype() const;
  /// Where the storage is: "cpu" or "simt".
  [[nodiscard]] std::string_view device() const;
  /// Of the first element, to pass to a kernel. Throws unless the storage is on a simulated device.
  /// `backward` notices if a kernel then changes values that it needs.
  [[nodiscard]] std::uint64_t device_address() const;
  /// Row-major with no gaps. Dimensions of length 1 may have any stride.
  [[nodiscard]] bool is_contiguous() const;

  // None of these copies anything.
  [[nodiscard]] TensorData permute(const std::vector<int>& order) const;
  /// One length may be -1, for whatever is left. Refuses data that is not contiguous.
  [[nodiscard]] TensorData view(const Shape& shape) const;
  [[nodiscard]] TensorData broadcast_to(const Shape& shape) const;
  /// As [start:stop:step] in Python, with a positive step.
  [[nodiscard]] TensorData slice(int dim, std::int64_t start, std::int64_t stop, std::int64_t step = 1) const;

 private:
  std::shared_ptr<Storage> storage_;
  Shape shape_;
  Strides strides_;
  std::int64_t offset_;
};

/// What a checkpoint holds: arrays by name.
using State = std::map<std::string, TensorData>;

}  // namespace warpglass
