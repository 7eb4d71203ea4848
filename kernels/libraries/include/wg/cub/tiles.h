// Moving a block's tile between memory and its threads. A thread's items are neighbours in the tile, except under the
// STRIPED algorithms. Those and the TRANSPOSE ones, which go through shared memory, are coalesced.
#pragma once

namespace cub {

// clang-format off
enum BlockLoadAlgorithm {
  BLOCK_LOAD_DIRECT, BLOCK_LOAD_STRIPED, BLOCK_LOAD_VECTORIZE, BLOCK_LOAD_TRANSPOSE, BLOCK_LOAD_WARP_TRANSPOSE,
  BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED
};
enum BlockStoreAlgorithm {
  BLOCK_STORE_DIRECT, BLOCK_STORE_STRIPED, BLOCK_STORE_VECTORIZE, BLOCK_STORE_TRANSPOSE, BLOCK_STORE_WARP_TRANSPOSE,
  BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED
};
// clang-format on

namespace detail {

/// Both enumerations have the same order.
template <class T, int kThreads, int kItems, int kAlgorithm>
struct Tile {
  static constexpr int kSize = kThreads * kItems;
  static constexpr bool kIsStaged = kAlgorithm >= BLOCK_LOAD_TRANSPOSE;
  using Storage = Slots<T, kIsStaged ? kSize + kSize / 32 : 1>;

  __device__ static int striped(int thread, int item) { return item * kThreads + thread; }
  __device__ static int held(int thread, int item) {
    return kAlgorithm == BLOCK_LOAD_STRIPED ? striped(thread, item) : thread * kItems + item;
  }
  /// A gap after each 32 keeps a thread's neighbours off its bank.
  __device__ static T& staged(Storage& storage, int index) { return storage[index + index / 32]; }
};

}  // namespace detail

template <class T, int kX, int kItems, BlockLoadAlgorithm kAlgorithm = BLOCK_LOAD_DIRECT, int kY = 1, int kZ = 1,
          int = 0>
class BlockLoad : public detail::UsesStorage<typename detail::Tile<T, kX * kY * kZ, kItems, kAlgorithm>::Storage> {
  using Tile = detail::Tile<T, kX * kY * kZ, kItems, kAlgorithm>;

 public:
  using BlockLoad::UsesStorage::UsesStorage;

  /// Items from `valid` on keep their values.
  template <class It>
  __device__ void Load(It from, T (&items)[kItems], int valid = Tile::kSize) {
    if constexpr (Tile::kIsStaged) {
#pragma unroll
      for (int i = 0; i < kItems; ++i) {
        if (const int at = Tile::striped(this->thread_, i); at < valid) Tile::staged(this->storage_, at) = from[at];
      }
      __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      if (const int at = Tile::held(this->thread_, i); at < valid)
        items[i] = Tile::kIsStaged ? Tile::staged(this->storage_, at) : T(from[at]);
    }
  }
  template <class It, class Filler>
  __device__ void Load(It from, T (&items)[kItems], int valid, Filler filler) {
#pragma unroll
    for (T& item : items) item = filler;
    Load(from, items, valid);
  }
};

template <class T, int kX, int kItems, BlockStoreAlgorithm kAlgorithm = BLOCK_STORE_DIRECT, int kY = 1, int kZ = 1,
          int = 0>
class BlockStore : public detail::UsesStorage<typename detail::Tile<T, kX * kY * kZ, kItems, kAlgorithm>::Storage> {
  using Tile = detail::Tile<T, kX * kY * kZ, kItems, kAlgorithm>;

 public:
  using BlockStore::UsesStorage::UsesStorage;

  template <class It>
  __device__ void Store(It to, T (&items)[kItems], int valid = Tile::kSize) {
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      const int at = Tile::held(this->thread_, i);
      if (at >= valid) continue;
      if constexpr (Tile::kIsStaged) {
        Tile::staged(this->storage_, at) = items[i];
      } else {
        to[at] = items[i];
      }
    }
    if constexpr (Tile::kIsStaged) {
      __syncthreads();
#pragma unroll
      for (int i = 0; i < kItems; ++i) {
        if (const int at = Tile::striped(this->thread_, i); at < valid) to[at] = Tile::staged(this->storage_, at);
      }
    }
  }
};

}  // namespace cub
