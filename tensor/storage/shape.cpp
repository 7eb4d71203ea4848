#include "tensor/storage/shape.h"

#include <algorithm>

#include "simt/base/error.h"

namespace warpglass {

std::string to_string(const Shape& shape) {
  std::string text;
  for (const std::int64_t length : shape) text += (text.empty() ? "" : ", ") + std::to_string(length);
  return "(" + text + (shape.size() == 1 ? ",)" : ")");
}

std::int64_t element_count(const Shape& shape) {
  constexpr std::int64_t kLimit = std::int64_t{1} << 40;
  std::int64_t product = 1;  // Of the lengths that are not 0, which strides are made from.
  for (const std::int64_t length : shape) {
    if (length < 0) fail(ErrorKind::Input, "shape {} has a negative length", to_string(shape));
    if (length > kLimit / product) fail(ErrorKind::Limit, "shape {} has more than 2^40 elements", to_string(shape));
    product *= std::max<std::int64_t>(length, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : product;
}

Strides row_major_strides(const Shape& shape) {
  element_count(shape);
  Strides strides(shape.size());
  std::int64_t stride = 1;
  for (std::size_t dim = shape.size(); dim-- > 0;) {
    strides[dim] = stride;
    stride *= std::max<std::int64_t>(shape[dim], 1);
  }
  return strides;
}

int resolve_dim(std::string_view op, const Shape& shape, int dim) {
  const int rank = static_cast<int>(shape.size());
  if (dim < -rank || dim >= rank) fail(ErrorKind::Input, "{}: shape {} has no dimension {}", op, to_string(shape), dim);
  return dim < 0 ? dim + rank : dim;
}

std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return broadcast_shapes(b, a);
  Shape result = a;
  for (std::size_t dim = 0; dim < b.size(); ++dim) {
    std::int64_t& length = result[a.size() - b.size() + dim];
    if (length == 1) length = b[dim];
    if (b[dim] != 1 && b[dim] != length) return std::nullopt;
  }
  return result;
}

Shape with_length(Shape shape, int dim, std::int64_t length) {
  shape[dim < 0 ? shape.size() + dim : dim] = length;
  return shape;
}

Shape leading(const Shape& shape, int count) { return {shape.begin(), shape.end() - count}; }

Shape joined(Shape first, const Shape& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace warpglass
