// The cooperative groups that lie within one warp.
#pragma once
#pragma clang system_header

#define __WG_MEMBER __device__ __WG_INLINE

namespace __wg {

__WG_DEVICE unsigned rank_in_block() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
__WG_DEVICE unsigned lane() { return __nvvm_read_ptx_sreg_laneid(); }

/// The lanes of this lane's tile of `size`, a power of two up to 32.
__WG_DEVICE unsigned tile_mask(unsigned size) { return size == 32 ? ~0u : ((1u << size) - 1) << (lane() & -size); }

/// Moves a value of any type, a word at a time.
#define __WG_SHUFFLE_WORDS(name, intrinsic)                                   \
  template <class T>                                                          \
  __WG_DEVICE T name(unsigned mask, T value, unsigned lane, int width = 32) { \
    unsigned words[(sizeof(T) + 3) / 4] = {};                                 \
    __builtin_memcpy(words, &value, sizeof(T));                               \
    for (unsigned& word : words) word = intrinsic(mask, word, lane, width);   \
    __builtin_memcpy(&value, words, sizeof(T));                               \
    return value;                                                             \
  }
__WG_SHUFFLE_WORDS(shuffle, __shfl_sync)
__WG_SHUFFLE_WORDS(shuffle_up, __shfl_up_sync)
__WG_SHUFFLE_WORDS(shuffle_down, __shfl_down_sync)
__WG_SHUFFLE_WORDS(shuffle_xor, __shfl_xor_sync)

}  // namespace __wg

namespace cooperative_groups {

/// A block or some lanes of a warp, decided at run time.
class thread_group {
 public:
  /// A mask of 0 stands for the whole block.
  __WG_MEMBER thread_group(unsigned size, unsigned mask) : size_(size), mask_(mask) {}
  __WG_MEMBER void sync() const { mask_ == 0 ? __syncthreads() : __syncwarp(mask_); }
  __WG_MEMBER unsigned thread_rank() const { return mask_ == 0 ? __wg::rank_in_block() : rank_in_mask(); }
  __WG_MEMBER unsigned num_threads() const { return size_; }
  __WG_MEMBER unsigned size() const { return size_; }
  __WG_MEMBER unsigned __mask() const { return mask_; }

 protected:
  __WG_MEMBER unsigned rank_in_mask() const { return __popc(mask_ & ((1u << __wg::lane()) - 1)); }

  unsigned size_, mask_;
};

template <unsigned Size>
class __warp_tile : public thread_group {
 public:
  __WG_MEMBER __warp_tile() : thread_group(Size, __wg::tile_mask(Size)) {}
  __WG_DEVICE unsigned __mask() { return __wg::tile_mask(Size); }
  __WG_DEVICE void sync() { __syncwarp(__mask()); }
  __WG_DEVICE unsigned thread_rank() { return __wg::lane() % Size; }
  __WG_DEVICE constexpr unsigned num_threads() { return Size; }
  __WG_DEVICE constexpr unsigned size() { return Size; }

  // clang-format off
  template <class T> __WG_DEVICE T shfl(T value, unsigned rank) { return __wg::shuffle(__mask(), value, rank, Size); }
  template <class T> __WG_DEVICE T shfl_up(T value, unsigned n) { return __wg::shuffle_up(__mask(), value, n, Size); }
  template <class T> __WG_DEVICE T shfl_down(T v, unsigned n) { return __wg::shuffle_down(__mask(), v, n, Size); }
  template <class T> __WG_DEVICE T shfl_xor(T v, unsigned bits) { return __wg::shuffle_xor(__mask(), v, bits, Size); }
  template <class T> __WG_DEVICE unsigned match_any(T value) { return to_ranks(__match_any_sync(__mask(), value)); }
  template <class T> __WG_DEVICE unsigned match_all(T value, int& all_equal) {
    return to_ranks(__match_all_sync(__mask(), value, &all_equal));
  }
  // clang-format on
  __WG_DEVICE int any(int predicate) { return __any_sync(__mask(), predicate); }
  __WG_DEVICE int all(int predicate) { return __all_sync(__mask(), predicate); }
  __WG_DEVICE unsigned ballot(int predicate) { return to_ranks(__ballot_sync(__mask(), predicate)); }

 private:
  __WG_DEVICE unsigned to_ranks(unsigned lanes) {
    return Size == 32 ? lanes : (lanes & __mask()) >> (__wg::lane() & -Size);
  }
};

/// Any lanes of a warp, ranked in the order of their lanes.
class coalesced_group : public thread_group {
 public:
  __WG_MEMBER explicit coalesced_group(unsigned mask, unsigned meta_rank = 0, unsigned meta_size = 1)
      : thread_group(__popc(mask), mask), meta_rank_(meta_rank), meta_size_(meta_size) {}
  __WG_MEMBER void sync() const { __syncwarp(mask_); }
  __WG_MEMBER unsigned thread_rank() const { return rank_in_mask(); }
  __WG_MEMBER unsigned meta_group_rank() const { return meta_rank_; }
  __WG_MEMBER unsigned meta_group_size() const { return meta_size_; }

  template <class T>
  __WG_MEMBER T shfl(T value, unsigned rank) const {
    unsigned lanes = mask_;
    for (unsigned skipped = 0; skipped < rank % size_; ++skipped) lanes &= lanes - 1;
    return __wg::shuffle(mask_, value, __ffs(lanes) - 1);
  }
  template <class T>
  __WG_MEMBER T shfl_up(T value, unsigned n) const {
    return shfl(value, thread_rank() >= n ? thread_rank() - n : thread_rank());
  }
  template <class T>
  __WG_MEMBER T shfl_down(T value, unsigned n) const {
    return shfl(value, thread_rank() + n < size_ ? thread_rank() + n : thread_rank());
  }
  template <class T>
  __WG_MEMBER unsigned match_any(T value) const {
    return to_ranks(__match_any_sync(mask_, value));
  }
  template <class T>
  __WG_MEMBER unsigned match_all(T value, int& all_equal) const {
    return to_ranks(__match_all_sync(mask_, value, &all_equal));
  }
  __WG_MEMBER int any(int predicate) const { return __any_sync(mask_, predicate); }
  __WG_MEMBER int all(int predicate) const { return __all_sync(mask_, predicate); }
  __WG_MEMBER unsigned ballot(int predicate) const { return to_ranks(__ballot_sync(mask_, predicate)); }

 private:
  __WG_MEMBER unsigned to_ranks(unsigned lanes) const {
    unsigned ranks = 0;
    for (unsigned rest = mask_, rank = 0; rest != 0; rest &= rest - 1, ++rank)
      ranks |= (lanes & rest & -rest) != 0 ? 1u << rank : 0;
    return ranks;
  }

  unsigned meta_rank_, meta_size_;
};

__WG_DEVICE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

template <class Group, class Label>
__WG_DEVICE coalesced_group labeled_partition(const Group& parent, Label label) {
  const unsigned mask = __match_any_sync(parent.__mask(), (long long)label);
  const unsigned first_lane = mask & -mask;
  const unsigned leaders = __ballot_sync(parent.__mask(), first_lane == 1u << __wg::lane());
  return coalesced_group(mask, __popc(leaders & (first_lane - 1)), __popc(leaders));
}

template <class Group>
__WG_DEVICE coalesced_group binary_partition(const Group& parent, bool predicate) {
  const unsigned chosen = __ballot_sync(parent.__mask(), predicate) & parent.__mask();
  const bool split = chosen != 0 && chosen != parent.__mask();
  return coalesced_group(predicate ? chosen : parent.__mask() & ~chosen, split && predicate, split ? 2 : 1);
}

__WG_DEVICE coalesced_group tiled_partition(const coalesced_group& parent, unsigned size) {
  return labeled_partition(parent, parent.thread_rank() / size);
}

__WG_DEVICE thread_group tiled_partition(const thread_group& parent, unsigned size) {
  if (size == 0 || size > 32 || (size & (size - 1)) != 0) __trap();
  return parent.__mask() == 0 ? thread_group(size, __wg::tile_mask(size))
                              : thread_group(tiled_partition(coalesced_group(parent.__mask()), size));
}

}  // namespace cooperative_groups
