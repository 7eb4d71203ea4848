// cuRAND's three generators of random bits. Their states have NVIDIA's layout, and give NVIDIA's sequences.
#pragma once

#include "cuda_runtime.h"

namespace __wg {

// On the device the tables lie in global memory, and leave constant memory to the program.
#ifdef __CUDA_ARCH__
#define __WG_TABLE static __device__
#else
#define __WG_TABLE static const
#endif
#include <wg/random_jumps.h>
#undef __WG_TABLE

}  // namespace __wg

// Normal numbers come in pairs. The second waits here, and a flag says whether it is normal or log-normal.
#define __WG_SPARE_NORMALS                   \
  int boxmuller_flag, boxmuller_flag_double; \
  float boxmuller_extra;                     \
  double boxmuller_extra_double

// --- XORWOW (Marsaglia, 2003). Subsequences are 2^67 numbers apart.

typedef struct curandStateXORWOW {
  unsigned d, v[5];
  __WG_SPARE_NORMALS;
} curandState, curandState_t, curandStateXORWOW_t;

namespace __wg {

enum { kXorwowIncrement = 362437 };

__WG_HOST_DEVICE void xorshift(unsigned (&v)[5]) {
  const unsigned t = v[0] ^ (v[0] >> 2);
  v[0] = v[1], v[1] = v[2], v[2] = v[3], v[3] = v[4];
  v[4] ^= (v[4] << 4) ^ t ^ (t << 1);
}

/// Each hexadecimal digit of `n` picks a polynomial from the table, whose terms say which of the next 160 states to
/// add.
__WG_HOST_DEVICE void xorshift_jump(unsigned (&state)[5], unsigned long long n, const unsigned* table) {
  for (; n != 0; n /= 16, table += 16 * 5) {
    if (n % 16 == 0) continue;
    unsigned v[5] = {state[0], state[1], state[2], state[3], state[4]}, sum[5] = {};
#pragma unroll 1
    for (int word = 0; word < 5; ++word) {
      const unsigned terms = table[n % 16 * 5 + word];
#pragma unroll
      for (int bit = 0; bit < 32; ++bit, xorshift(v)) {
        const unsigned mask = -(terms >> bit & 1);
        for (int i = 0; i < 5; ++i) sum[i] ^= v[i] & mask;
      }
    }
    for (int i = 0; i < 5; ++i) state[i] = sum[i];
  }
}

}  // namespace __wg

__WG_HOST_DEVICE unsigned curand(curandStateXORWOW* state) {
  __wg::xorshift(state->v);
  return state->v[4] + (state->d += __wg::kXorwowIncrement);
}

__WG_HOST_DEVICE void skipahead(unsigned long long n, curandStateXORWOW* state) {
  __wg::xorshift_jump(state->v, n, __wg::xorwow_jumps);
  state->d += unsigned(n) * __wg::kXorwowIncrement;
}

__WG_HOST_DEVICE void skipahead_sequence(unsigned long long n, curandStateXORWOW* state) {
  __wg::xorshift_jump(state->v, n, __wg::xorwow_jumps + 16 * 16 * 5);
}

/// Marsaglia's starting values, disturbed by the two halves of the seed.
__WG_HOST_DEVICE void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                                  curandStateXORWOW* state) {
  const unsigned a = (unsigned(seed) ^ 0xAAD26B49u) * 1099087573u,
                 b = (unsigned(seed >> 32) ^ 0xF7DCEFDDu) * 2591861531u;
  curandStateXORWOW fresh = {
      6615241 + a + b, {123456789 + a, 362436069 ^ a, 521288629 + b, 88675123 ^ b, 5783321 + a}, 0, 0, 0, 0};
  skipahead_sequence(subsequence, &fresh);
  skipahead(offset, &fresh);
  *state = fresh;
}

// --- MRG32k3a (L'Ecuyer, 1999). Subsequences are 2^76 numbers apart, and sequences 2^127.

typedef struct curandStateMRG32k3a {
  unsigned s1[3], s2[3];
  __WG_SPARE_NORMALS;
} curandStateMRG32k3a_t;

namespace __wg {

enum : unsigned long long { kFirstModulus = 4294967087, kSecondModulus = 4294944443 };

/// From 1 to the first modulus.
__WG_HOST_DEVICE unsigned next_mrg(curandStateMRG32k3a* state) {
  unsigned *x = state->s1, *y = state->s2;
  const unsigned a = (1403580ULL * x[1] + 810728 * (kFirstModulus - x[0])) % kFirstModulus;
  const unsigned b = (527612ULL * y[2] + 1370589 * (kSecondModulus - y[0])) % kSecondModulus;
  x[0] = x[1], x[1] = x[2], x[2] = a;
  y[0] = y[1], y[1] = y[2], y[2] = b;
  return a > b ? a - b : a - b + unsigned(kFirstModulus);
}

template <unsigned long long kModulus>
__WG_HOST_DEVICE void multiply_state(const unsigned* matrix, unsigned (&state)[3]) {
  const unsigned long long x = state[0], y = state[1], z = state[2];
  for (int row = 0; row < 3; ++row, matrix += 3)
    state[row] = ((matrix[0] * x % kModulus + matrix[1] * y) % kModulus + matrix[2] * z) % kModulus;
}

/// By n * 2^shift steps. The table has a matrix for each power of two, for one recurrence and then for the other.
__WG_HOST_DEVICE void mrg_jump(curandStateMRG32k3a* state, unsigned long long n, int shift) {
  for (const unsigned* matrix = mrg_jumps + 9 * shift; n != 0; n /= 2, matrix += 9) {
    if (n % 2 == 0) continue;
    multiply_state<kFirstModulus>(matrix, state->s1);
    multiply_state<kSecondModulus>(matrix + 9 * 191, state->s2);
  }
}

}  // namespace __wg

/// Stretched to reach the top of 32 bits.
__WG_HOST_DEVICE unsigned curand(curandStateMRG32k3a* state) { return __wg::next_mrg(state) * 1.000000048662; }
__WG_HOST_DEVICE void skipahead(unsigned long long n, curandStateMRG32k3a* state) { __wg::mrg_jump(state, n, 0); }
__WG_HOST_DEVICE void skipahead_subsequence(unsigned long long n, curandStateMRG32k3a* state) {
  __wg::mrg_jump(state, n, 76);
}
__WG_HOST_DEVICE void skipahead_sequence(unsigned long long n, curandStateMRG32k3a* state) {
  __wg::mrg_jump(state, n, 127);
}

/// L'Ecuyer's starting value 12345, multiplied by the two halves of the seed in turn.
__WG_HOST_DEVICE void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                                  curandStateMRG32k3a* state) {
  const unsigned long long halves[2] = {unsigned(seed) ^ 0x55555555u, (seed >> 32) ^ 0xAAAAAAAAu};
  curandStateMRG32k3a fresh = {};
  for (int i = 0; i < 3; ++i) {
    fresh.s1[i] = 12345 * (seed == 0 ? 1 : halves[i % 2]) % __wg::kFirstModulus;
    fresh.s2[i] = 12345 * (seed == 0 ? 1 : halves[1 - i % 2]) % __wg::kSecondModulus;
  }
  skipahead_subsequence(subsequence, &fresh);
  skipahead(offset, &fresh);
  *state = fresh;
}

// --- Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). Each value of a counter of 128 bits gives four numbers, and
// the counter's upper half is the subsequence.

typedef struct curandStatePhilox4_32_10 {
  uint4 ctr, output;
  uint2 key;
  unsigned STATE;  ///< The next number's place in `output`.
  __WG_SPARE_NORMALS;
} curandStatePhilox4_32_10_t;

namespace __wg {

/// Adds to the two halves of the counter, and computes its numbers.
__WG_HOST_DEVICE void philox_jump(curandStatePhilox4_32_10* state, unsigned long long low, unsigned long long high) {
  const unsigned long long before = state->ctr.x | (unsigned long long)state->ctr.y << 32;
  low += before;
  high += (state->ctr.z | (unsigned long long)state->ctr.w << 32) + (low < before ? 1 : 0);
  uint4 c = state->ctr = make_uint4(low, low >> 32, high, high >> 32);
  uint2 key = state->key;
  for (int round = 0; round < 10; ++round, key.x += 0x9E3779B9, key.y += 0xBB67AE85) {
    const unsigned long long p = 0xD2511F53ULL * c.x, q = 0xCD9E8D57ULL * c.z;
    c = make_uint4(unsigned(q >> 32) ^ c.y ^ key.x, q, unsigned(p >> 32) ^ c.w ^ key.y, p);
  }
  state->output = c;
}

}  // namespace __wg

__WG_HOST_DEVICE unsigned curand(curandStatePhilox4_32_10* state) {
  // An array that was indexed at run time would leave the registers for local memory.
  const uint4 output = state->output;
  const unsigned place = state->STATE;
  state->STATE = (place + 1) % 4;
  if (place == 3) __wg::philox_jump(state, 1, 0);
  return place < 2 ? (place == 0 ? output.x : output.y) : (place == 2 ? output.z : output.w);
}

__WG_HOST_DEVICE void skipahead(unsigned long long n, curandStatePhilox4_32_10* state) {
  const unsigned place = state->STATE + n % 4;
  state->STATE = place % 4;
  __wg::philox_jump(state, n / 4 + place / 4, 0);
}

__WG_HOST_DEVICE void skipahead_sequence(unsigned long long n, curandStatePhilox4_32_10* state) {
  __wg::philox_jump(state, 0, n);
}

__WG_HOST_DEVICE void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                                  curandStatePhilox4_32_10* state) {
  curandStatePhilox4_32_10 fresh = {};
  fresh.key = make_uint2(seed, seed >> 32);
  fresh.STATE = offset % 4;
  __wg::philox_jump(&fresh, offset / 4, subsequence);
  *state = fresh;
}
