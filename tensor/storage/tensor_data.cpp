#include "warpglass/tensor_data.h"

#include <algorithm>
#include <cstring>

#include "simt/base/error.h"
#include "tensor/storage/shape.h"
#include "tensor/storage/storage.h"

namespace warpglass {
namespace {

/// How many elements lie between the first and the last, both included; more than `limit` if it exceeds that.
std::int64_t extent(const Shape& shape, const Strides& strides, std::int64_t limit) {
  if (element_count(shape) == 0) return 0;
  std::int64_t last = 0;
  for (std::size_t dim = 0; dim < shape.size(); ++dim) {
    if (shape[dim] == 1) continue;
    if (strides[dim] < 0 || strides[dim] > limit / (shape[dim] - 1)) return limit + 1;
    last += (shape[dim] - 1) * strides[dim];
  }
  return last + 1;
}

void pack(std::byte* to, const std::byte* first, DType dtype, const Shape& shape, const Strides& strides) {
  const auto bytes = static_cast<std::int64_t>(size_of(dtype));
  for (std::int64_t i = 0, count = element_count(shape); i < count; ++i) {
    std::memcpy(to + i * bytes, first + offset_at(shape, strides, i) * bytes, bytes);
  }
}

/// Bytes from outside may be anything, and C++ allows a bool only 0 and 1.
void normalise_bools(std::span<std::byte> bytes, DType dtype) {
  if (dtype != DType::Bool) return;
  for (std::byte& value : bytes) value = std::min(value, std::byte{1});
}

void check_one_stride_each(const Shape& shape, const Strides& strides) {
  if (shape.size() == strides.size()) return;
  fail(ErrorKind::Input, "shape {} cannot have strides {}", to_string(shape), to_string(strides));
}

}  // namespace

std::span<std::byte> covered_bytes(const TensorData& data) {
  const std::size_t each = size_of(data.dtype());
  return {data.storage()->bytes() + data.offset() * each,
          extent(data.shape(), data.strides(), data.storage()->size()) * each};
}

bool may_overlap_itself(const TensorData& data) {
  if (data.size() == 0) return false;
  std::multimap<std::int64_t, std::int64_t> lengths_by_stride;
  for (int dim = 0; dim < data.rank(); ++dim) {
    if (data.size(dim) > 1) lengths_by_stride.emplace(data.strides()[dim], data.size(dim));
  }
  std::int64_t reach = 0;  // Of the dimensions with smaller strides, which each stride must step over.
  for (const auto& [stride, length] : lengths_by_stride) {
    if (stride <= reach) return true;
    reach += stride * (length - 1);
  }
  return false;
}

TensorData::TensorData(std::shared_ptr<Storage> storage, Shape shape, Strides strides, std::int64_t offset)
    : storage_(std::move(storage)), shape_(std::move(shape)), strides_(std::move(strides)), offset_(offset) {
  if (!storage_) fail(ErrorKind::Input, "tensor data needs a storage");
  check_one_stride_each(shape_, strides_);
  if (shape_.empty()) shape_ = strides_ = {1};
  if (size() == 0) offset_ = 0;
  if (offset_ < 0 || extent(shape_, strides_, storage_->size()) > storage_->size() - offset_) {
    fail(ErrorKind::Input, "shape {} with strides {} and offset {} does not fit a storage of {} elements",
         to_string(shape_), to_string(strides_), offset_, storage_->size());
  }
}

TensorData TensorData::from_bytes(std::span<const std::byte> bytes, DType dtype, const Shape& shape) {
  const std::int64_t count = element_count(shape);
  if (bytes.size() != count * size_of(dtype)) {
    fail(ErrorKind::Input, "shape {} holds {} values, not {}", to_string(shape), count,
         static_cast<double>(bytes.size()) / static_cast<double>(size_of(dtype)));
  }
  TensorData data(host_storage(dtype, count), shape, row_major_strides(shape));
  data.storage_->write(bytes);
  normalise_bools(covered_bytes(data), dtype);
  return data;
}

TensorData TensorData::from_strided(const void* first, DType dtype, const Shape& shape, const Strides& strides) {
  check_one_stride_each(shape, strides);
  TensorData data(host_storage(dtype, element_count(shape)), shape, row_major_strides(shape));
  pack(data.storage_->bytes(), static_cast<const std::byte*>(first), dtype, shape, strides);
  normalise_bools(covered_bytes(data), dtype);
  return data;
}

std::vector<std::byte> TensorData::to_bytes() const {
  std::vector<std::byte> covered(extent(shape_, strides_, storage_->size()) * size_of(dtype()));
  if (!covered.empty()) storage_->read(covered, *this);
  normalise_bools(covered, dtype());
  if (is_contiguous()) return covered;
  std::vector<std::byte> packed(size() * size_of(dtype()));
  pack(packed.data(), covered.data(), dtype(), shape_, strides_);
  return packed;
}

template <Element T>
std::vector<T> TensorData::to_vector() const {
  const std::vector<std::byte> bytes = to_bytes();
  std::vector<T> values(size());
  with_type(dtype(), [&]<class From>(From value) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::memcpy(&value, &bytes[i * sizeof value], sizeof value);
      values[i] = convert<T>(value);
    }
  });
  return values;
}

#define WARPGLASS_ROW(Enumerator, name, Kind, Host, ...) template std::vector<Host> TensorData::to_vector() const;
WARPGLASS_DTYPES(WARPGLASS_ROW, )
#undef WARPGLASS_ROW

std::int64_t TensorData::size() const { return element_count(shape_); }
std::int64_t TensorData::size(int dim) const { return shape_[resolve_dim("size", shape_, dim)]; }
DType TensorData::dtype() const { return storage_->dtype(); }
std::string_view TensorData::device() const { return storage_->device_address() ? "simt" : "cpu"; }

std::uint64_t TensorData::device_address() const {
  const std::optional<std::uint64_t> base = storage_->device_address();
  if (!base) fail(ErrorKind::Input, "a kernel cannot reach data in host memory; move it to the simt backend");
  storage_->expose();
  return *base + offset_ * size_of(dtype());
}

bool TensorData::is_contiguous() const {
  std::int64_t expected = 1;
  for (int dim = rank() - 1; dim >= 0; --dim) {
    if (shape_[dim] != 1 && strides_[dim] != expected) return size() == 0;
    expected *= shape_[dim];
  }
  return true;
}

TensorData TensorData::permute(const std::vector<int>& order) const {
  Shape shape;
  Strides strides;
  std::vector<bool> seen(shape_.size());
  for (const int given : order) {
    const int dim = resolve_dim("permute", shape_, given);
    seen[dim] = true;
    shape.push_back(shape_[dim]);
    strides.push_back(strides_[dim]);
  }
  if (order.size() != seen.size() || seen != std::vector(seen.size(), true)) {
    fail(ErrorKind::Input, "permute: order {} must name each dimension of shape {} once",
         to_string(Shape(order.begin(), order.end())), to_string(shape_));
  }
  return {storage_, shape, strides, offset_};
}

TensorData TensorData::view(const Shape& shape) const {
  if (!is_contiguous()) {
    fail(ErrorKind::Input, "view: cannot view shape {} as {}, because it is not contiguous; use reshape",
         to_string(shape_), to_string(shape));
  }
  Shape lengths = shape;
  if (const auto open = std::ranges::find(lengths, -1); open != lengths.end()) {
    *open = 1;
    *open = size() / std::max<std::int64_t>(element_count(lengths), 1);
  }
  if (element_count(lengths) != size()) {
    fail(ErrorKind::Input, "view: cannot view shape {} as {}, because their sizes differ", to_string(shape_),
         to_string(shape));
  }
  return {storage_, lengths, row_major_strides(lengths), offset_};
}

TensorData TensorData::broadcast_to(const Shape& shape) const {
  if (broadcast_shapes(shape_, shape) != shape) {
    fail(ErrorKind::Input, "cannot broadcast shape {} to {}", to_string(shape_), to_string(shape));
  }
  Strides strides(shape.size(), 0);
  for (std::size_t dim = 0; dim < shape_.size(); ++dim) {
    if (shape_[dim] != 1) strides[shape.size() - shape_.size() + dim] = strides_[dim];
  }
  return {storage_, shape, strides, offset_};
}

TensorData TensorData::slice(int dim, std::int64_t start, std::int64_t stop, std::int64_t step) const {
  dim = resolve_dim("slice", shape_, dim);
  if (step <= 0) fail(ErrorKind::Input, "slice: the step must be positive, not {}", step);
  const auto within = [length = shape_[dim]](std::int64_t index) {
    return std::clamp<std::int64_t>(index < 0 ? index + length : index, 0, length);
  };
  const std::int64_t span = within(stop) - within(start);
  const std::int64_t length = span > 0 ? (span - 1) / step + 1 : 0;
  return {storage_, with_length(shape_, dim, length),
          with_length(strides_, dim, strides_[dim] * (length > 1 ? step : 1)), offset_ + within(start) * strides_[dim]};
}

}  // namespace warpglass
