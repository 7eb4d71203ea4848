// The arithmetic under both of cuRAND's APIs: random bits, and their way to uniform and normal numbers.
#pragma once

#include <math.h>

#include "cuda_runtime.h"

namespace __wg {

/// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): 128 random bits for any counter and key, with no state.
__WG_HOST_DEVICE uint4 philox(unsigned long long key, unsigned long long counter_low, unsigned long long counter_high) {
  uint4 c = make_uint4(counter_low, counter_low >> 32, counter_high, counter_high >> 32);
  unsigned key_low = key, key_high = key >> 32;
  for (int round = 0; round < 10; ++round) {
    const unsigned long long p = 0xD2511F53ULL * c.x, q = 0xCD9E8D57ULL * c.z;
    c = make_uint4(unsigned(q >> 32) ^ c.y ^ key_low, q, unsigned(p >> 32) ^ c.w ^ key_high, p);
    key_low += 0x9E3779B9;
    key_high += 0xBB67AE85;
  }
  return c;
}

/// In (0, 1].
__WG_HOST_DEVICE float uniform(unsigned bits) { return bits * (1 / 4294967296.0f) + 0.5f / 4294967296.0f; }
__WG_HOST_DEVICE double uniform(unsigned low, unsigned high) {
  const double step = 1 / 9007199254740992.0;
  return (low ^ (static_cast<unsigned long long>(high) << 21)) * step + step / 2;
}

/// Two independent normal numbers from two uniform ones (Box and Muller, 1958).
template <class Pair, class T>
__WG_HOST_DEVICE Pair normal_pair(T u, T v) {
  const T radius = sqrt(-2 * log(u)), angle = T(6.283185307179586) * v;
  return Pair{radius * T(sin(angle)), radius * T(cos(angle))};
}

}  // namespace __wg
