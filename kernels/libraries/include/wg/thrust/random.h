// Random numbers for function objects: each call makes an engine, and discards its way to its own part of the sequence.
#pragma once

namespace thrust {
namespace random {

/// x' = (a x + c) mod m, for m up to 2^32. An m of 0 stands for 2^32.
template <class UInt, UInt a, UInt c, UInt m>
class linear_congruential_engine {
  static_assert(sizeof(UInt) <= 4, "the modulus must fit in 32 bits");
  static constexpr std::uint64_t kModulus = m != 0 ? m : 1ULL << 32;

 public:
  using result_type = UInt;
  static constexpr UInt min = c == 0, max = kModulus - 1, default_seed = 1;

  explicit linear_congruential_engine(UInt value = default_seed) { seed(value); }
  void seed(UInt value = default_seed) { x_ = c == 0 && value % kModulus == 0 ? 1 : value % kModulus; }
  UInt operator()() { return x_ = (std::uint64_t{a} * x_ + c) % kModulus; }

  /// In log n steps: two steps of the recurrence are one step of another.
  void discard(unsigned long long n) {
    for (std::uint64_t factor = a, addend = c; n != 0; n /= 2) {
      if (n % 2 != 0) x_ = (factor * x_ + addend) % kModulus;
      addend = (factor * addend + addend) % kModulus;
      factor = factor * factor % kModulus;
    }
  }

 private:
  UInt x_;
};

using minstd_rand0 = linear_congruential_engine<std::uint32_t, 16807, 0, 2147483647>;
using minstd_rand = linear_congruential_engine<std::uint32_t, 48271, 0, 2147483647>;
using default_random_engine = minstd_rand;

template <class T = double>
struct uniform_real_distribution {
  using result_type = T;
  T low, high;

  explicit uniform_real_distribution(T a = 0, T b = 1) : low(a), high(b) {}
  template <class Engine>
  T operator()(Engine& engine) const {
    return T(engine() - Engine::min) / (T(Engine::max - Engine::min) + 1) * (high - low) + low;
  }
};

template <class T = int>
struct uniform_int_distribution {
  using result_type = T;
  T low, high;

  explicit uniform_int_distribution(T a = 0, T b = (std::numeric_limits<T>::max)()) : low(a), high(b) {}
  template <class Engine>
  T operator()(Engine& engine) const {
    return T(uniform_real_distribution<double>(low, high + 1.0)(engine));
  }
};

/// The host has no erfcinv, so there it is found by Newton's method on log erfc, which converges from any start. `y` is
/// at most 1, or a rounding error above it.
template <class T>
T inverse_erfc(T y) {
#ifdef __CUDA_ARCH__
  return ::erfcinv(y);
#else
  double x = 0;
  for (int step = 0; step < 12; ++step) x += ::log(::erfc(x) / y) * ::erfc(x) * ::exp(x * x) / M_2_SQRTPI;
  return x;
#endif
}

template <class T = double>
struct normal_distribution {
  using result_type = T;
  T centre, deviation;

  explicit normal_distribution(T mean = 0, T stddev = 1) : centre(mean), deviation(stddev) {}
  /// By the inverse of the distribution function, so each number takes one draw. The upper half mirrors the lower,
  /// where the tail's probabilities have more digits.
  template <class Engine>
  T operator()(Engine& engine) const {
    const std::uint32_t range = Engine::max - Engine::min, drawn = engine() - Engine::min;
    const std::uint32_t from_end = drawn > range / 2 ? range - drawn : drawn;
    const T step = T(1.0 / range), tail = from_end * step + step / 2;
    return centre + deviation * T(drawn > range / 2 ? M_SQRT2 : -M_SQRT2) * inverse_erfc(2 * tail);
  }
};

}  // namespace random

using namespace random;

}  // namespace thrust
