#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "warpglass/random.h"

namespace warpglass::workloads {

/// Deals out every example once an epoch, shuffled anew each time. An epoch's last batch may be short.
class BatchOrder {
 public:
  BatchOrder(std::int64_t examples, std::uint64_t seed);

  /// Lasts until the next call.
  std::span<const std::int64_t> next(std::int64_t batch);

  /// The generator as it was before this epoch's shuffle.
  [[nodiscard]] const TensorData& random_state() const { return before_shuffle_; }
  /// How many examples of this epoch have been dealt.
  [[nodiscard]] std::int64_t position() const { return position_; }
  void restore(const TensorData& random_state, std::int64_t position);

 private:
  void shuffle();

  Random random_;
  TensorData before_shuffle_;
  std::vector<std::int64_t> order_;
  std::int64_t position_ = 0;
};

}  // namespace warpglass::workloads
