// cuRAND's host API. A generator has a fixed number of states, one for each subsequence, which take turns to draw.
#include <curand_kernel.h>

#include <algorithm>
#include <cstdlib>

#include "kernels/libraries/library.cuh"

using namespace library;

struct curandGenerator_st {
  curandRngType_t type;
  bool is_on_host;
  cudaStream_t stream = nullptr;
  curandOrdering_t ordering = CURAND_ORDERING_PSEUDO_DEFAULT;
  unsigned long long seed = 0;
  /// Where states that are set up anew start. Each turn adds 1, so a new seed goes on from there.
  unsigned long long offset = 0;
  bool is_set_up = false;
  unsigned next_state = 0;
  unsigned taken = 0;  ///< Numbers of that state's next turn that have been given out.
  void* states = nullptr;
};

namespace distribution {

template <class State>
constexpr bool kIsPhilox = std::is_same_v<State, curandStatePhilox4_32_10>;

// Each distribution draws kTogether numbers at a time.
struct Bits {
  static constexpr int kTogether = 1;
  template <class State>
  __host__ __device__ void operator()(State* state, unsigned* out) const {
    *out = curand(state);
  }
};

template <class T>
struct Uniform {
  static constexpr int kTogether = 1;
  template <class State>
  __host__ __device__ void operator()(State* state, T* out) const {
    *out = std::is_same_v<T, float> ? curand_uniform(state) : __wg::full_uniform(state);
  }
};

template <class T, bool kLogarithmic>
struct Normal {
  static constexpr int kTogether = 2;
  T mean, deviation;

  template <class State>
  __host__ __device__ void operator()(State* state, T* out) const {
    const auto pair = __wg::normal_pair(state, T());
    out[0] = mean + deviation * pair.x, out[1] = mean + deviation * pair.y;
    if (kLogarithmic) out[0] = exp(out[0]), out[1] = exp(out[1]);
  }
};

/// The numbers that a state gives in one turn.
template <class State, class Distribution>
constexpr unsigned kTurn = kIsPhilox<State> ? 4 : Distribution::kTogether;

/// Puts each state where it would be after `offset` numbers of 32 bits had been generated.
template <class State>
struct SetUp {
  State* states;
  unsigned count;
  unsigned long long seed, offset;

  __host__ __device__ void operator()(unsigned index) const {
    constexpr unsigned kEach = kTurn<State, Bits>;
    const unsigned long long turns = offset / kEach;
    curand_init(seed, index, (turns / count + (index < turns % count ? 1 : 0)) * kEach, &states[index]);
  }
};

/// The turns of the state that comes `rank` places after `first`. The first `taken` numbers are not wanted.
template <class State, class T, class Distribution>
struct Turns {
  State* states;
  unsigned count, first, taken;
  T* out;
  size_t n;
  Distribution draw;

  __host__ __device__ void operator()(unsigned rank) const {
    constexpr unsigned kEach = kTurn<State, Distribution>;
    State& stored = states[(first + rank) % count];
    State state = stored;
    for (size_t start = size_t{rank} * kEach; start < taken + n; start += size_t{count} * kEach) {
      State after = state;
      T numbers[kEach];
#pragma unroll
      for (unsigned i = 0; i < kEach; i += Distribution::kTogether) draw(&after, numbers + i);
#pragma unroll
      for (unsigned i = 0; i < kEach; ++i) {
        if (start + i - taken < n) out[start + i - taken] = numbers[i];  // Wraps for those that are not wanted.
      }
      if (start + kEach <= taken + n) state = after;  // A turn that is cut short is drawn again by the next call.
    }
    stored = state;
  }
};

}  // namespace distribution

template <class Work>
__global__ void rand_set_up(Work work) {
  work(blockIdx.x * blockDim.x + threadIdx.x);
}

template <class Work>
__global__ void rand_generate(Work work, unsigned threads) {
  if (const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x; thread < threads) work(thread);
}

namespace {

using namespace distribution;
using Generator = curandGenerator_st;

const char* name_of(curandStatus_t status) {
#define NAME_OF(name, number) \
  if (status == number) return "CURAND_STATUS_" #name;
  __WG_CURAND_STATUSES(NAME_OF)
  return "";
}

template <class Body>
curandStatus_t api(const Body& body, const char* name = __builtin_FUNCTION(),
                   const void* site = __builtin_return_address(0)) {
  return status_of<curandStatus_t>(body, {name_of, CURAND_STATUS_ALLOCATION_FAILED, CURAND_STATUS_LAUNCH_FAILURE}, name,
                                   site);
}

Generator& generator_of(curandGenerator_t handle) {
  return Handles<Generator>::at(handle, CURAND_STATUS_NOT_INITIALIZED);
}

void create(curandGenerator_t* handle, curandRngType_t type, bool is_on_host) {
  const int code = type;
  if (code >= CURAND_RNG_QUASI_DEFAULT && code <= CURAND_RNG_QUASI_SCRAMBLED_SOBOL64) {
    __cudaLibraryRefusal("a quasirandom generator of cuRAND");
  }
  if (code == CURAND_RNG_PSEUDO_MTGP32) __cudaLibraryRefusal("the generator CURAND_RNG_PSEUDO_MTGP32");
  if (code == CURAND_RNG_PSEUDO_MT19937) __cudaLibraryRefusal("the generator CURAND_RNG_PSEUDO_MT19937");
  if (code == CURAND_RNG_PSEUDO_DEFAULT) type = CURAND_RNG_PSEUDO_XORWOW;
  require(
      type == CURAND_RNG_PSEUDO_XORWOW || type == CURAND_RNG_PSEUDO_MRG32K3A || type == CURAND_RNG_PSEUDO_PHILOX4_32_10,
      CURAND_STATUS_TYPE_ERROR, code, " is not a curandRngType_t");
  require(handle != nullptr, CURAND_STATUS_INITIALIZATION_FAILED, "the generator is a null pointer");
  *handle = Handles<Generator>::add({type, is_on_host});
}

/// Calls `visit` with the generator's states and their number, which cuRAND's manual gives for each ordering.
template <class Visit>
void with_states(Generator& g, const Visit& visit) {
  const auto visit_as = [&](auto state, unsigned most, unsigned count) {
    if (g.states == nullptr && g.is_on_host) {
      g.states = std::malloc(most * sizeof state);
      require(g.states != nullptr, CURAND_STATUS_ALLOCATION_FAILED, "there is no memory for the states");
    } else if (g.states == nullptr) {
      check(cudaMalloc(&g.states, most * sizeof state));
      __cudaLibraryMemory(g.states);
    }
    visit(static_cast<decltype(state)*>(g.states), count);
  };
  if (g.type == CURAND_RNG_PSEUDO_XORWOW) return visit_as(curandStateXORWOW(), 4096, 4096);
  if (g.type == CURAND_RNG_PSEUDO_PHILOX4_32_10) return visit_as(curandStatePhilox4_32_10(), 65536, 65536);
  visit_as(curandStateMRG32k3a(), 81920, g.ordering == CURAND_ORDERING_PSEUDO_LEGACY ? 4096 : 81920);
}

template <class State>
void set_up(Generator& g, State* states, unsigned count) {
  const SetUp<State> work{states, count, g.seed, g.offset};
  if (g.is_on_host) {
    for (unsigned index = 0; index < count; ++index) work(index);
  } else {
    launch(rand_set_up<SetUp<State>>, count / kBlock, kBlock, g.stream, work);
  }
  g.next_state = g.offset / kTurn<State, Bits> % count;
  if (g.offset != 0) g.taken = g.offset % kTurn<State, Bits>;
  g.is_set_up = true;
}

template <class State, class T, class Distribution>
void take_turns(Generator& g, State* states, unsigned count, T* out, size_t n, Distribution draw) {
  constexpr unsigned kEach = kTurn<State, Distribution>;
  const Turns<State, T, Distribution> work{states, count, g.next_state, g.taken, out, n, draw};
  const size_t end = g.taken + n;
  const unsigned threads = std::min<size_t>(count, (end + kEach - 1) / kEach);
  if (g.is_on_host) {
    for (unsigned rank = 0; rank < threads; ++rank) work(rank);
  } else {
    launch(rand_generate<std::decay_t<decltype(work)>>, divided_up(threads, kBlock), kBlock, g.stream, work, threads);
  }
  g.offset += end / kEach;
  g.next_state = (g.next_state + end / kEach) % count;
  g.taken = end % kEach;
}

template <class T, class Distribution>
void generate(curandGenerator_t handle, T* out, size_t n, Distribution draw) {
  Generator& g = generator_of(handle);
  // Philox can stop within a turn.
  require(n % Distribution::kTogether == 0 || g.type == CURAND_RNG_PSEUDO_PHILOX4_32_10,
          CURAND_STATUS_LENGTH_NOT_MULTIPLE, "normal numbers come in pairs, and ", n, " is odd");
  if (n == 0) return;
  with_states(g, [&](auto* states, unsigned count) {
    if (!g.is_set_up) set_up(g, states, count);
    // A block that stored more between reading its states and writing them back would need the full race checker.
    const size_t most = size_t{count} * 1536;
    for (size_t done = 0; done < n; done += most)
      take_turns(g, states, count, out + done, std::min(most, n - done), draw);
  });
}

/// A setting that keeps its value leaves the states as they are.
template <class T>
void change(Generator& g, T Generator::* setting, T value) {
  if (g.*setting != value) g.is_set_up = false;
  g.*setting = value;
}

curandStatus_t refuse_quasirandom_table() {
  __cudaLibraryRefusal("a quasirandom generator of cuRAND");
  return CURAND_STATUS_TYPE_ERROR;
}

}  // namespace

curandStatus_t curandGetDirectionVectors32(curandDirectionVectors32_t**, curandDirectionVectorSet_t) {
  return refuse_quasirandom_table();
}
curandStatus_t curandGetDirectionVectors64(curandDirectionVectors64_t**, curandDirectionVectorSet_t) {
  return refuse_quasirandom_table();
}
curandStatus_t curandGetScrambleConstants32(unsigned int**) { return refuse_quasirandom_table(); }
curandStatus_t curandGetScrambleConstants64(unsigned long long**) { return refuse_quasirandom_table(); }

curandStatus_t curandGetVersion(int* version) {
  return api([&] { *version = CURAND_VERSION; });
}

curandStatus_t curandCreateGenerator(curandGenerator_t* generator, curandRngType_t type) {
  return api([&] { create(generator, type, false); });
}

curandStatus_t curandCreateGeneratorHost(curandGenerator_t* generator, curandRngType_t type) {
  return api([&] { create(generator, type, true); });
}

curandStatus_t curandDestroyGenerator(curandGenerator_t generator) {
  return api([&] {
    const Generator g = generator_of(generator);
    Handles<Generator>::remove(generator, CURAND_STATUS_NOT_INITIALIZED);
    if (g.is_on_host) return std::free(g.states);
    check(cudaFree(g.states));
  });
}

curandStatus_t curandSetStream(curandGenerator_t generator, cudaStream_t stream) {
  return api([&] { generator_of(generator).stream = stream; });
}

curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator, unsigned long long seed) {
  return api([&] { change(generator_of(generator), &Generator::seed, seed); });
}

curandStatus_t curandSetGeneratorOffset(curandGenerator_t generator, unsigned long long offset) {
  return api([&] {
    Generator& g = generator_of(generator);
    g.offset = offset, g.taken = 0, g.is_set_up = false;
  });
}

curandStatus_t curandSetGeneratorOrdering(curandGenerator_t generator, curandOrdering_t order) {
  return api([&] {
    Generator& g = generator_of(generator);
    require(order >= CURAND_ORDERING_PSEUDO_BEST && order <= CURAND_ORDERING_PSEUDO_DYNAMIC, CURAND_STATUS_OUT_OF_RANGE,
            "the ordering is not one for pseudorandom numbers");
    if (order == CURAND_ORDERING_PSEUDO_SEEDED) __cudaLibraryRefusal("the ordering CURAND_ORDERING_PSEUDO_SEEDED");
    if (order == CURAND_ORDERING_PSEUDO_DYNAMIC) __cudaLibraryRefusal("the ordering CURAND_ORDERING_PSEUDO_DYNAMIC");
    change(g, &Generator::ordering, order);
  });
}

curandStatus_t curandGenerateSeeds(curandGenerator_t generator) {
  return api([&] {
    Generator& g = generator_of(generator);
    with_states(g, [&](auto* states, unsigned count) { set_up(g, states, count); });
  });
}

curandStatus_t curandGenerate(curandGenerator_t generator, unsigned* out, size_t n) {
  return api([&] { generate(generator, out, n, Bits{}); });
}

#define GENERATE(Suffix, T)                                                                                            \
  curandStatus_t curandGenerateUniform##Suffix(curandGenerator_t generator, T* out, size_t n) {                        \
    return api([&] { generate(generator, out, n, Uniform<T>{}); });                                                    \
  }                                                                                                                    \
  curandStatus_t curandGenerateNormal##Suffix(curandGenerator_t generator, T* out, size_t n, T mean, T deviation) {    \
    return api([&] { generate(generator, out, n, Normal<T, false>{mean, deviation}); });                               \
  }                                                                                                                    \
  curandStatus_t curandGenerateLogNormal##Suffix(curandGenerator_t generator, T* out, size_t n, T mean, T deviation) { \
    return api([&] { generate(generator, out, n, Normal<T, true>{mean, deviation}); });                                \
  }
GENERATE(, float)
GENERATE(Double, double)
