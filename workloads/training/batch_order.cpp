#include "workloads/training/batch_order.h"

#include <algorithm>

namespace warpglass::workloads {

BatchOrder::BatchOrder(std::int64_t examples, std::uint64_t seed)
    : random_(seed), before_shuffle_(random_.state()), order_(random_.permutation(examples)) {}

void BatchOrder::shuffle() {
  before_shuffle_ = random_.state();
  order_ = random_.permutation(std::ssize(order_));
  position_ = 0;
}

std::span<const std::int64_t> BatchOrder::next(std::int64_t batch) {
  if (position_ == std::ssize(order_)) shuffle();
  const auto first = order_.begin() + position_;
  position_ += std::min(batch, std::ssize(order_) - position_);
  return {first, order_.begin() + position_};
}

void BatchOrder::restore(const TensorData& random_state, std::int64_t position) {
  random_.load_state(random_state);
  shuffle();
  position_ = std::clamp<std::int64_t>(position, 0, std::ssize(order_));  // The data may have changed since.
}

}  // namespace warpglass::workloads
