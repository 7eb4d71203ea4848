// One line for each case of an instruction: its operands, and the result that the PTX specification gives.
#pragma once

#include <bit>
#include <boost/test/unit_test.hpp>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>
#include <vector>

namespace warpglass::testing {

/// What a register holds. Its C++ type gives the register's size; a bool is a predicate.
struct Operand {
  Operand(bool value) : bytes(0), bits(value ? 1 : 0) {}
  Operand(std::uint16_t value) : bytes(2), bits(value) {}
  Operand(std::int32_t value) : bits(static_cast<std::uint32_t>(value)) {}
  Operand(std::uint32_t value) : bits(value) {}
  Operand(long long value) : bytes(8), bits(value) {}
  Operand(unsigned long long value) : bytes(8), bits(value) {}
  Operand(float value) : bits(std::bit_cast<std::uint32_t>(value)), is_float(true) {}
  Operand(double value) : bytes(8), bits(std::bit_cast<std::uint64_t>(value)), is_float(true) {}

  unsigned bytes = 4;
  std::uint64_t bits = 0;
  bool is_float = false;  ///< As a result, any NaN then matches any other.
  unsigned ulps = 0;
};

inline Operand b16(int bits) { return static_cast<std::uint16_t>(bits); }

inline Operand within(unsigned ulps, Operand value) {
  value.ulps = ulps;
  return value;
}

inline constexpr float kInf = std::numeric_limits<float>::infinity();
inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
inline constexpr double kInf64 = kInf;
inline constexpr double kNan64 = kNan;
inline constexpr int kMin = std::numeric_limits<int>::min();
inline constexpr int kMax = std::numeric_limits<int>::max();
inline constexpr long long kMin64 = std::numeric_limits<long long>::min();
inline constexpr long long kMax64 = std::numeric_limits<long long>::max();

struct Case {
  /// An opcode, a math function's symbol, or whole statements in which $0 is the result and $1 the first source.
  std::string code;
  std::vector<Operand> sources;
  Operand result;
};

/// Runs each in a whole warp and in part of one at every vector width, and again on constants, which lowering folds.
void check_cases(std::initializer_list<Case> cases);

}  // namespace warpglass::testing
