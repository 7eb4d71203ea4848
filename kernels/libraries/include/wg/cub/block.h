// Reductions and scans within a block: each warp's, then the warps' totals through shared memory. As with NVIDIA's, a
// barrier must separate two uses of the same storage.
#pragma once

namespace cub {

// clang-format off
enum BlockReduceAlgorithm {
  BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS,
  BLOCK_REDUCE_WARP_REDUCTIONS_NONDETERMINISTIC
};
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };
// clang-format on

namespace detail {

/// What a collective keeps in shared memory: the program's, or else its own.
template <class Storage>
class UsesStorage {
 public:
  using TempStorage = Storage;

  __device__ UsesStorage() : storage_(own_storage()) {}
  __device__ explicit UsesStorage(Storage& storage) : storage_(storage) {}

 protected:
  Storage& storage_;
  const int thread_ = thread_in_block();

 private:
  __device__ static Storage& own_storage() {
    __shared__ Storage storage;
    return storage;
  }
};

/// The last warp of a block may be short.
template <int kThreads>
__device__ Lanes warp_of(int thread) {
  return {kThreads % 32 != 0 && thread >= kThreads - kThreads % 32 ? kThreads % 32 : 32, 0, thread % 32};
}

template <class T, int kItems, class Op>
__device__ T fold(const T (&items)[kItems], Op& op) {
  T total = items[0];
#pragma unroll
  for (int i = 1; i < kItems; ++i) total = op(total, items[i]);
  return total;
}

}  // namespace detail

/// Thread 0 gets the result.
template <class T, int kX, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int kY = 1, int kZ = 1, int = 0>
class BlockReduce : public detail::UsesStorage<detail::Slots<T, (kX * kY * kZ + 31) / 32>> {
  static constexpr int kThreads = kX * kY * kZ;

 public:
  using BlockReduce::UsesStorage::UsesStorage;

  template <class Op>
  __device__ T Reduce(T value, Op op, int valid = kThreads) {
    const int thread = this->thread_, warp = thread / 32;
    value = detail::warp_of<kThreads>(thread).reduce(value, op, valid - warp * 32);
    if (thread % 32 == 0) this->storage_[warp] = value;
    __syncthreads();
    if (thread != 0) return value;
#pragma unroll
    for (int other = 1; other * 32 < kThreads; ++other) {
      if (other * 32 < valid) value = op(value, this->storage_[other]);
    }
    return value;
  }
  template <int kItems, class Op>
  __device__ T Reduce(T (&items)[kItems], Op op) {
    return Reduce(detail::fold(items, op), op);
  }
  __device__ T Sum(T value, int valid = kThreads) { return Reduce(value, cub::Sum(), valid); }
  template <int kItems>
  __device__ T Sum(T (&items)[kItems]) {
    return Reduce(items, cub::Sum());
  }
};

/// Each scan takes one value or an array from every thread. It may be given one more argument: a T, which gets the
/// block's total, or a function that the first warp calls with that total, and that returns what comes before the
/// block.
template <class T, int kX, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int kY = 1, int kZ = 1, int = 0>
class BlockScan : public detail::UsesStorage<detail::Slots<T, (kX * kY * kZ + 31) / 32 + 1>> {
  static constexpr int kThreads = kX * kY * kZ, kWarps = (kThreads + 31) / 32;

  /// The total of the elements before some point, if there are any.
  struct Before {
    bool exists;
    T total;

    template <class Op>
    __device__ void add(T later, Op& op) {
      total = exists ? T(op(total, later)) : later;
      exists = true;
    }
  };

 public:
  using BlockScan::UsesStorage::UsesStorage;

  template <class In, class Out, class Op, class... Last>
  __device__ void InclusiveScan(const In& in, Out& out, Op op, Last&... last) {
    scan<true>(in, out, {}, op, last...);
  }
  template <class In, class Out, class Op, class... Total>
  __device__ auto ExclusiveScan(const In& in, Out& out, T initial, Op op, Total&... total)
      -> decltype(void(op(initial, initial))) {
    scan<false>(in, out, {true, initial}, op, total...);
  }
  /// Without an initial value or a function, the block's first result is not set.
  template <class In, class Out, class Op, class... Last>
  __device__ auto ExclusiveScan(const In& in, Out& out, Op op, Last&... last) -> decltype(void(op(T(), T()))) {
    scan<false>(in, out, {}, op, last...);
  }
  template <class In, class Out, class... Last>
  __device__ void InclusiveSum(const In& in, Out& out, Last&... last) {
    scan<true>(in, out, {}, Sum(), last...);
  }
  template <class In, class Out, class... Last>
  __device__ void ExclusiveSum(const In& in, Out& out, Last&... last) {
    scan<false>(in, out, {true, T{}}, Sum(), last...);
  }

 private:
  template <bool kInclusive, class Op, class... Last>
  __device__ void scan(T value, T& result, Before before, Op op, Last&... last) {
    T items[1] = {value};
    scan<kInclusive>(items, items, before, op, last...);
    result = items[0];
  }

  template <bool kInclusive, int kItems, class Op, class... Last>
  __device__ void scan(const T (&items)[kItems], T (&results)[kItems], Before before, Op op, Last&... last) {
    const int warp = this->thread_ / 32;
    const detail::Lanes lanes = detail::warp_of<kThreads>(this->thread_);
    const T through_lane = lanes.scan(detail::fold(items, op), op);
    const T before_lane = lanes.read(through_lane, lanes.own - 1);
    if (lanes.own == lanes.count - 1) this->storage_[warp] = through_lane;
    __syncthreads();
    (give_total(last, before, op), ...);
    for (int other = 0; other < warp; ++other) before.add(this->storage_[other], op);
    if (lanes.own != 0) before.add(before_lane, op);
#pragma unroll
    for (int i = 0; i < kItems; ++i) {
      const T earlier = before.total;
      before.add(items[i], op);
      results[i] = kInclusive ? before.total : earlier;
    }
  }

  template <class Last, class Op>
  __device__ void give_total(Last& last, Before& before, Op& op) {
    T total = this->storage_[0];
#pragma unroll
    for (int warp = 1; warp < kWarps; ++warp) total = op(total, this->storage_[warp]);
    if constexpr (std::is_same_v<Last, T>) {
      last = total;
    } else {
      if (this->thread_ < 32) total = last(total);
      if (this->thread_ == 0) this->storage_[kWarps] = total;
      __syncthreads();
      before = {true, this->storage_[kWarps]};
    }
  }
};

}  // namespace cub
