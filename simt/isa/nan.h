// Processors differ in the NaN that arithmetic gives. In single precision to_bits settles that, and in double this
// does.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

namespace warpglass::simt::isa {

/// `result`, unless it is a double-precision NaN: then the first operand that is one, made quiet, or else CUDART_NAN.
template <class T, class... Operands>
T with_gpu_nan(T result, [[maybe_unused]] Operands... operands) {
  if constexpr (std::is_same_v<T, double>) {
    constexpr std::uint64_t kQuietBit = 0x0008'0000'0000'0000;
    double nan = 0;
    ((nan = std::isnan(nan) ? nan : operands), ...);
    nan = std::isnan(nan) ? nan : -HUGE_VAL;
    return std::isnan(result) ? std::bit_cast<double>(std::bit_cast<std::uint64_t>(nan) | kQuietBit) : result;
  } else {
    return result;
  }
}

}  // namespace warpglass::simt::isa
