#include "warpglass/random.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "simt/base/error.h"
#include "tensor/storage/shape.h"
#include "tensor/storage/storage.h"

// The distributions of <random> differ between standard libraries, and a seed must mean the same everywhere.
namespace warpglass {
namespace {

/// The output function of SplitMix64 (Steele, Lea and Flood, 2014).
std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

template <class Draw>
TensorData drawn(const Shape& shape, DType dtype, Draw draw) {
  TensorData data(host_storage(dtype, element_count(shape)), shape, row_major_strides(shape));
  with_type(dtype, [&]<class T>(T) {
    for (T& value : std::span(first_element<T>(data), data.size())) value = convert<T>(draw());
  });
  return data;
}

}  // namespace

Random::Random(std::uint64_t seed) : counter_(std::make_shared<std::uint64_t>(seed)) {}

std::uint64_t Random::bits() const { return scramble(*counter_ += 0x9e3779b97f4a7c15); }

double Random::uniform() const { return static_cast<double>(bits() >> 11) * 0x1p-53; }

std::int64_t Random::below(std::int64_t count) const {
  if (count <= 0) fail(ErrorKind::Input, "no random number lies from 0 to below {}", count);
  return static_cast<std::int64_t>(bits() % static_cast<std::uint64_t>(count));
}

std::vector<std::int64_t> Random::permutation(std::int64_t count) const {
  std::vector<std::int64_t> order(element_count({count}));
  std::iota(order.begin(), order.end(), 0);
  for (std::int64_t i = count - 1; i > 0; --i) std::swap(order[i], order[below(i + 1)]);
  return order;
}

TensorData Random::uniform(const Shape& shape, double low, double high, DType dtype) const {
  return drawn(shape, dtype, [&] { return low + (high - low) * uniform(); });
}

TensorData Random::normal(const Shape& shape, double mean, double deviation, DType dtype) const {
  return drawn(shape, dtype, [&] {  // Box and Muller's transform.
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return mean + deviation * radius * std::cos(2 * std::numbers::pi * uniform());
  });
}

TensorData Random::state() const {
  return TensorData::from_vector(std::vector{static_cast<std::int64_t>(*counter_)}, {1});
}

void Random::load_state(const TensorData& state) const {
  if (state.dtype() != DType::Int64 || state.size() != 1) {
    fail(ErrorKind::Input, "a random state is one int64, not {} of shape {}", to_string(state.dtype()),
         to_string(state.shape()));
  }
  *counter_ = static_cast<std::uint64_t>(state.to_vector<std::int64_t>()[0]);
}

Random default_random() {
  thread_local const Random stream;
  return stream;
}

void manual_seed(std::uint64_t seed) { default_random().load_state(Random(seed).state()); }

}  // namespace warpglass
