// Prints wg/random_jumps.h: the tables by which XORWOW and MRG32k3a jump ahead, computed from their recurrences.
#include <fmt/format.h>

#include <array>
#include <bitset>
#include <cstdint>
#include <utility>
#include <vector>

namespace {

// XORWOW's five words follow a linear recurrence over GF(2). So n steps equal a sum of its first 160 steps, and the
// terms are those of x^n modulo the recurrence's polynomial (Haramoto, Matsumoto, Nishimura, Panneton and L'Ecuyer,
// 2008).
constexpr std::size_t kDegree = 160;
using Polynomial = std::bitset<2 * kDegree>;

/// By Berlekamp and Massey's algorithm, from the lowest bits of the sequence.
Polynomial xorwow_polynomial() {
  std::array<std::uint32_t, 5> v{1};
  Polynomial history;  // Bit i is the output of i steps ago.
  Polynomial taps = 1;
  Polynomial earlier_taps = 1;
  std::size_t length = 0;
  for (std::size_t step = 0; step < 2 * kDegree; ++step) {
    const std::uint32_t t = v[0] ^ (v[0] >> 2);
    v = {v[1], v[2], v[3], v[4], v[4] ^ (v[4] << 4) ^ t ^ (t << 1)};
    history = history << 1 | Polynomial(v[4] & 1);
    earlier_taps <<= 1;
    if ((history & taps).count() % 2 == 0) continue;
    const Polynomial mistaken = std::exchange(taps, taps ^ earlier_taps);
    if (2 * length > step) continue;
    length = step + 1 - length;
    earlier_taps = mistaken;
  }
  Polynomial reversed;
  for (std::size_t power = 0; power <= kDegree; ++power) reversed[power] = taps[kDegree - power];
  return reversed;
}

Polynomial product(const Polynomial& a, const Polynomial& b) {
  static const Polynomial kModulus = xorwow_polynomial();
  Polynomial sum;
  for (std::size_t power = kDegree; power-- > 0;) {
    sum <<= 1;
    if (sum[kDegree]) sum ^= kModulus;
    if (a[power]) sum ^= b;
  }
  return sum;
}

/// For each of the 16 hexadecimal digits of n and each of its values, the polynomial of that part of n * 2^shift steps.
void print_xorwow_jumps(int shift) {
  Polynomial unit = 2;
  for (int bit = 0; bit < shift; ++bit) unit = product(unit, unit);
  for (int place = 0; place < 16; ++place) {
    Polynomial jump = 1;
    for (int digit = 0; digit < 16; ++digit, jump = product(jump, unit)) {
      for (std::size_t bit = 0; bit < kDegree; bit += 32)
        fmt::print("{}u,", (jump >> bit & Polynomial(~0U)).to_ulong());
      fmt::print("\n");
    }
    unit = jump;
  }
}

using Matrix = std::array<std::uint64_t, 9>;

/// The matrices of 1, 2, 4 ... 2^190 steps of one of MRG32k3a's two recurrences, given that of one step.
void print_mrg_jumps(Matrix jump, std::uint64_t modulus) {
  for (int bit = 0; bit < 191; ++bit) {
    fmt::print("{}u,\n", fmt::join(jump, "u,"));
    Matrix square{};
    for (std::size_t cell = 0; cell < square.size(); ++cell) {
      for (std::size_t k = 0; k < 3; ++k)
        square[cell] = (square[cell] + jump[cell / 3 * 3 + k] * jump[k * 3 + cell % 3]) % modulus;
    }
    jump = square;
  }
}

}  // namespace

int main() {
  constexpr std::uint64_t kFirstModulus = 4294967087;
  constexpr std::uint64_t kSecondModulus = 4294944443;
  fmt::print("// Written by kernels/libraries/curand/jump_tables.cpp.\n__WG_TABLE unsigned xorwow_jumps[] = {{\n");
  print_xorwow_jumps(0);
  print_xorwow_jumps(67);
  fmt::print("}};\n__WG_TABLE unsigned mrg_jumps[] = {{\n");
  print_mrg_jumps({0, 1, 0, 0, 0, 1, kFirstModulus - 810728, 1403580, 0}, kFirstModulus);
  print_mrg_jumps({0, 1, 0, 0, 0, 1, kSecondModulus - 1370589, 0, 527612}, kSecondModulus);
  fmt::print("}};\n");
}
