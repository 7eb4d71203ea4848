#pragma once

#include "warpglass/tensor_data.h"

namespace warpglass {

/// Seeded random numbers. A handle: copies draw from one stream.
class Random {
 public:
  explicit Random(std::uint64_t seed = 0);

  [[nodiscard]] std::uint64_t bits() const;
  /// In [0, 1).
  [[nodiscard]] double uniform() const;
  /// In [0, count).
  [[nodiscard]] std::int64_t below(std::int64_t count) const;
  [[nodiscard]] std::vector<std::int64_t> permutation(std::int64_t count) const;

  // In host memory.
  [[nodiscard]] TensorData uniform(const Shape& shape, double low, double high, DType dtype = DType::Float32) const;
  [[nodiscard]] TensorData normal(const Shape& shape, double mean, double deviation,
                                  DType dtype = DType::Float32) const;

  /// One int64, from which the stream goes on exactly as it would have.
  [[nodiscard]] TensorData state() const;
  void load_state(const TensorData& state) const;

 private:
  std::shared_ptr<std::uint64_t> counter_;
};

/// What draws when no generator is given: one stream per thread, seeded with 0 until `manual_seed`.
Random default_random();
void manual_seed(std::uint64_t seed);

}  // namespace warpglass
