// Cooperative groups: the grid, the block, tiles of a block, and whichever lanes are running together.
#ifndef _COOPERATIVE_GROUPS_H_
#define _COOPERATIVE_GROUPS_H_

#include "wg/hide_macros.h"
#ifdef __CUDACC__
#pragma clang system_header

#include "wg/lane_groups.h"

/// The state of grid-wide barriers. Before each launch the runtime says whether it is a cooperative one.
extern "C" {
__attribute__((weak)) __device__ struct {
  unsigned not_cooperative, arrivals;
} __wg_grid;
}

namespace cooperative_groups {

class thread_block : public thread_group {
 public:
  __WG_MEMBER thread_block() : thread_group(size(), 0) {}
  __WG_DEVICE void sync() { __syncthreads(); }
  __WG_DEVICE unsigned thread_rank() { return __wg::rank_in_block(); }
  __WG_DEVICE unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
  __WG_DEVICE unsigned size() { return num_threads(); }
  __WG_DEVICE dim3 group_index() { return blockIdx; }
  __WG_DEVICE dim3 thread_index() { return threadIdx; }
  __WG_DEVICE dim3 dim_threads() { return blockDim; }
  __WG_DEVICE dim3 group_dim() { return blockDim; }
};

class grid_group {
 public:
  using Count = unsigned long long;

  __WG_DEVICE bool is_valid() { return !__wg_grid.not_cooperative; }
  __WG_DEVICE Count block_rank() { return (Count(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
  __WG_DEVICE Count num_blocks() { return Count(gridDim.x) * gridDim.y * gridDim.z; }
  __WG_DEVICE Count thread_rank() { return block_rank() * thread_block::size() + thread_block::thread_rank(); }
  __WG_DEVICE Count num_threads() { return num_blocks() * thread_block::size(); }
  __WG_DEVICE Count size() { return num_threads(); }
  __WG_DEVICE dim3 block_index() { return blockIdx; }
  __WG_DEVICE dim3 dim_blocks() { return gridDim; }
  __WG_DEVICE dim3 group_dim() { return gridDim; }

  /// One thread of each block takes a ticket, and waits until the tickets of this round are all taken.
  __WG_DEVICE void sync() {
    if (!is_valid()) __assert_fail("a grid can only sync if cudaLaunchCooperativeKernel started it", "", 0, "sync");
    __syncthreads();
    if (thread_block::thread_rank() == 0) {
      __threadfence();
      const unsigned blocks = num_blocks();
      const unsigned round = atomicInc(&__wg_grid.arrivals, 2 * blocks - 1) / blocks;
      while (atomicOr(&__wg_grid.arrivals, 0) / blocks == round) {
      }
      __threadfence();
    }
    __syncthreads();
  }
};

/// A tile of several warps. Its collectives pass values between them through shared memory.
template <unsigned Size>
class __wide_tile {
 public:
  __WG_DEVICE unsigned thread_rank() { return __wg::rank_in_block() % Size; }
  __WG_DEVICE constexpr unsigned num_threads() { return Size; }
  __WG_DEVICE constexpr unsigned size() { return Size; }

  /// Each tile has a hardware barrier of its own. Number 0 is __syncthreads's, so a sixteenth tile borrows it.
  __WG_DEVICE void sync() {
    asm volatile("bar.sync %0, %1;" : : "r"((__wg::rank_in_block() / Size + 1) % 16), "n"(Size) : "memory");
  }

  /// Folds, in order, the values that the last lanes of the tile's first `warps` warps hold. At least one is taken.
  template <class T, class Operation>
  __WG_DEVICE T __fold_warps(T value, unsigned warps, Operation operation) {
    __shared__ __align__(16) char storage[32 * sizeof(T)];
    T* of_tile = reinterpret_cast<T*>(storage) + __wg::rank_in_block() / Size * (Size / 32);
    if (thread_rank() % 32 == 31) of_tile[thread_rank() / 32] = value;
    sync();
    T result = of_tile[0];
    for (unsigned warp = 1; warp < warps; ++warp) result = operation(result, of_tile[warp]);
    sync();
    return result;
  }

  template <class T>
  __WG_DEVICE T shfl(T value, unsigned rank) {
    const T from_own_warp = __wg::shuffle(~0u, value, rank % 32);
    return __fold_warps(from_own_warp, rank % Size / 32 + 1, [](T, T later) { return later; });
  }
  __WG_DEVICE int any(int p) {
    return __fold_warps(__any_sync(~0u, p), Size / 32, [](int a, int b) { return a | b; });
  }
  __WG_DEVICE int all(int p) { return !any(!p); }
};

template <unsigned Size, class Parent = void>
class thread_block_tile;

template <unsigned Size>
class thread_block_tile<Size, void> : public __wg::choose<(Size > 32), __wide_tile<Size>, __warp_tile<Size>> {
  static_assert(Size > 0 && Size <= 1024 && (Size & (Size - 1)) == 0, "a tile's size must be a power of two");

 public:
  __WG_MEMBER thread_block_tile(unsigned parent_rank, unsigned parent_size)
      : meta_rank_(parent_rank / Size), meta_size_((parent_size + Size - 1) / Size) {}
  __WG_MEMBER unsigned meta_group_rank() const { return meta_rank_; }
  __WG_MEMBER unsigned meta_group_size() const { return meta_size_; }

 private:
  unsigned meta_rank_, meta_size_;
};

template <unsigned Size, class Parent>
class thread_block_tile : public thread_block_tile<Size, void> {
 public:
  __WG_MEMBER explicit thread_block_tile(const Parent& parent)
      : thread_block_tile<Size, void>(parent.thread_rank(), parent.size()) {}
};

/// CUDA needs this for wide tiles on older GPUs.
template <unsigned MaxBlockSize = 1024>
struct block_tile_memory {};

__WG_DEVICE grid_group this_grid() { return {}; }
__WG_DEVICE thread_block this_thread_block() { return {}; }
template <unsigned MaxBlockSize>
__WG_DEVICE thread_block this_thread_block(block_tile_memory<MaxBlockSize>&) {
  return {};
}
__WG_DEVICE thread_block_tile<1> this_thread() { return {0, 1}; }

template <unsigned Size, class Parent>
__WG_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  return thread_block_tile<Size, Parent>(parent);
}

template <class Group>
__WG_DEVICE void sync(const Group& group) {
  group.sync();
}
template <class Group>
__WG_DEVICE void synchronize(const Group& group) {
  group.sync();
}
template <class Group>
__WG_DEVICE auto thread_rank(const Group& group) -> decltype(group.thread_rank()) {
  return group.thread_rank();
}
template <class Group>
__WG_DEVICE auto group_size(const Group& group) -> decltype(group.size()) {
  return group.size();
}

}  // namespace cooperative_groups

#endif
#include "wg/restore_macros.h"

#endif
