// Arithmetic on shapes and strides.
#pragma once

#include <array>
#include <optional>

#include "warpglass/tensor_data.h"

namespace warpglass {

/// Throws on a negative length, or on more elements than any machine holds.
std::int64_t element_count(const Shape& shape);
Strides row_major_strides(const Shape& shape);

/// `dim` counted from the first. Throws, naming `op`, if the shape has no such dimension.
int resolve_dim(std::string_view op, const Shape& shape, int dim);

/// What both broadcast to, by NumPy's rule.
std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b);

/// `shape` with one length changed.
Shape with_length(Shape shape, int dim, std::int64_t length);
/// `shape` without its last `count` dimensions.
Shape leading(const Shape& shape, int count);
Shape joined(Shape first, const Shape& second);

/// How far the element at a row-major position lies from element (0, 0, ...).
inline std::int64_t offset_at(const Shape& shape, const Strides& strides, std::int64_t position) {
  std::int64_t offset = 0;
  for (std::size_t dim = shape.size(); dim-- > 0;) {
    offset += position % shape[dim] * strides[dim];
    position /= shape[dim];
  }
  return offset;
}

/// One shape that N arrays share, each with its own strides.
template <std::size_t N>
struct Walk {
  Shape shape;
  std::array<Strides, N> strides;
};

/// The same walk in as few dimensions as possible, and at least one. Two neighbours merge when every array steps
/// over the outer one exactly where the inner one ends; so any dense arrays become a single row.
template <std::size_t N>
Walk<N> collapse(const Walk<N>& walk) {
  Walk<N> result;
  for (std::size_t dim = 0; dim < walk.shape.size(); ++dim) {
    const std::int64_t length = walk.shape[dim];
    if (length == 1) continue;
    bool merges = !result.shape.empty();
    for (std::size_t i = 0; merges && i < N; ++i) merges = result.strides[i].back() == walk.strides[i][dim] * length;
    if (!merges) {
      result.shape.push_back(1);
      for (Strides& strides : result.strides) strides.push_back(0);
    }
    result.shape.back() *= length;
    for (std::size_t i = 0; i < N; ++i) result.strides[i].back() = walk.strides[i][dim];
  }
  if (result.shape.empty()) {
    result.shape = {1};
    result.strides.fill({1});
  }
  return result;
}

}  // namespace warpglass
