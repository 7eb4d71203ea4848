// cuRAND's device API. Reaching any subsequence and offset is cheap, since every instruction is simulated.
#ifndef CURAND_KERNEL_H_
#define CURAND_KERNEL_H_

#include "curand.h"
#include "wg/random_bits.h"

namespace __wg {

/// A place in the numbers of one seed. Normal numbers come in pairs, and the second waits here.
struct RandomPlace {
  unsigned long long seed, subsequence, position;
  double spare_double;
  float spare_float;
  bool has_spare_double, has_spare_float;
};

}  // namespace __wg

struct curandStatePhilox4_32_10 : __wg::RandomPlace {
  unsigned upcoming[4];

  __host__ __device__ __WG_INLINE void seek() {
    refill();
    for (unsigned i = 0; i < position % 4; ++i) shift();
  }
  __host__ __device__ __WG_INLINE unsigned next() {
    const unsigned bits = shift();
    if (++position % 4 == 0) refill();
    return bits;
  }

 private:
  __host__ __device__ __WG_INLINE void refill() {
    const uint4 bits = __wg::philox(seed, position / 4, subsequence);
    upcoming[0] = bits.x, upcoming[1] = bits.y, upcoming[2] = bits.z, upcoming[3] = bits.w;
  }
  // An array that was indexed at run time would leave the registers for local memory.
  __host__ __device__ __WG_INLINE unsigned shift() {
    const unsigned first = upcoming[0];
    upcoming[0] = upcoming[1], upcoming[1] = upcoming[2], upcoming[2] = upcoming[3];
    return first;
  }
};

/// XORWOW (Marsaglia, 2003). Jumping ahead in it takes thousands of instructions, so it is seeded afresh from Philox
/// at every 256th position, and never has to go further than that.
struct curandStateXORWOW : __wg::RandomPlace {
  unsigned v[5], d;

  __host__ __device__ __WG_INLINE void seek() {
    reseed();
    for (unsigned i = 0; i < position % kRun; ++i) step();
  }
  __host__ __device__ __WG_INLINE unsigned next() {
    const unsigned bits = step();
    if (++position % kRun == 0) reseed();
    return bits;
  }

 private:
  enum { kRun = 256 };

  __host__ __device__ __WG_INLINE void reseed() {
    const uint4 bits = __wg::philox(seed, ~(position / kRun), subsequence);
    v[0] = bits.x, v[1] = bits.y, v[2] = bits.z, v[3] = bits.w;
    v[4] = (bits.x + bits.y) | 1, d = bits.z + bits.w;  // The five words must not all be zero.
  }
  __host__ __device__ __WG_INLINE unsigned step() {
    const unsigned t = v[0] ^ (v[0] >> 2);
    v[0] = v[1], v[1] = v[2], v[2] = v[3], v[3] = v[4];
    v[4] ^= (v[4] << 4) ^ t ^ (t << 1);
    return v[4] + (d += 362437);
  }
};

/// Philox under another name.
struct curandStateMRG32k3a : curandStatePhilox4_32_10 {};

typedef curandStateXORWOW curandState, curandState_t, curandStateXORWOW_t;
typedef curandStatePhilox4_32_10 curandStatePhilox4_32_10_t;
typedef curandStateMRG32k3a curandStateMRG32k3a_t;

#define __WG_FOR_ANY_STATE \
  template <class State>   \
  __WG_HOST_DEVICE

__WG_FOR_ANY_STATE void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                                    State* state) {
  State fresh = {};
  fresh.seed = seed, fresh.subsequence = subsequence, fresh.position = offset;
  fresh.seek();
  *state = fresh;
}

__WG_FOR_ANY_STATE void skipahead(unsigned long long n, State* state) {
  state->position += n;
  state->seek();
}

__WG_FOR_ANY_STATE void skipahead_sequence(unsigned long long n, State* state) {
  state->subsequence += n;
  state->seek();
}

__WG_FOR_ANY_STATE unsigned curand(State* state) { return state->next(); }
__WG_FOR_ANY_STATE float curand_uniform(State* state) { return __wg::uniform(curand(state)); }

__WG_FOR_ANY_STATE double curand_uniform_double(State* state) {
  const unsigned low = curand(state);
  return __wg::uniform(low, curand(state));
}

__WG_FOR_ANY_STATE float2 curand_normal2(State* state) {
  const float u = curand_uniform(state);
  return __wg::normal_pair<float2>(u, curand_uniform(state));
}

__WG_FOR_ANY_STATE double2 curand_normal2_double(State* state) {
  const double u = curand_uniform_double(state);
  return __wg::normal_pair<double2>(u, curand_uniform_double(state));
}

__WG_FOR_ANY_STATE float curand_normal(State* state) {
  state->has_spare_float = !state->has_spare_float;
  if (!state->has_spare_float) return state->spare_float;
  const float2 pair = curand_normal2(state);
  state->spare_float = pair.y;
  return pair.x;
}

__WG_FOR_ANY_STATE double curand_normal_double(State* state) {
  state->has_spare_double = !state->has_spare_double;
  if (!state->has_spare_double) return state->spare_double;
  const double2 pair = curand_normal2_double(state);
  state->spare_double = pair.y;
  return pair.x;
}

__WG_FOR_ANY_STATE float curand_log_normal(State* state, float mean, float deviation) {
  return expf(mean + deviation * curand_normal(state));
}

__WG_FOR_ANY_STATE double curand_log_normal_double(State* state, double mean, double deviation) {
  return exp(mean + deviation * curand_normal_double(state));
}

// Braces evaluate from left to right.
__WG_FOR_ANY_STATE uint4 curand4(State* s) { return uint4{curand(s), curand(s), curand(s), curand(s)}; }

__WG_FOR_ANY_STATE float4 curand_uniform4(State* s) {
  return float4{curand_uniform(s), curand_uniform(s), curand_uniform(s), curand_uniform(s)};
}

__WG_FOR_ANY_STATE double2 curand_uniform2_double(State* s) {
  return double2{curand_uniform_double(s), curand_uniform_double(s)};
}

__WG_FOR_ANY_STATE float4 curand_normal4(State* state) {
  const float2 low = curand_normal2(state), high = curand_normal2(state);
  return float4{low.x, low.y, high.x, high.y};
}

#endif
