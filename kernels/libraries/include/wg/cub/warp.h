// Reductions and scans within a warp, or a part of one.
#pragma once

namespace cub {
namespace detail {

/// Room in shared memory for objects that have constructors.
template <class T, int kCount>
struct Slots {
  alignas(T) unsigned char bytes[kCount * sizeof(T)];
  __device__ T& operator[](int i) { return reinterpret_cast<T*>(bytes)[i]; }
};

__device__ inline int thread_in_block() { return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z); }

/// Neighbouring lanes of a warp that work together.
struct Lanes {
  int count;
  int first;
  int own;  ///< From `first`.

  /// Those that hold this thread, where a warp is cut into parts of `count`.
  __device__ static Lanes part_of(int count) {
    const int lane = thread_in_block() % 32;
    return {count, lane - lane % count, lane % count};
  }

  /// The value of lane `from`, or this lane's own if there is none such.
  template <class T>
  __device__ T read(T value, int from) const {
    const unsigned mask = (count == 32 ? ~0U : (1U << count) - 1) << first;
    const int source = first + (from >= 0 && from < count ? from : own);
    unsigned words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof(T));
#pragma unroll
    for (unsigned& word : words) word = __shfl_sync(mask, word, source);
    __builtin_memcpy(&value, words, sizeof(T));
    return value;
  }

  /// The first lane gets the total of the first `valid`, which are combined in order.
  template <class T, class Op>
  __device__ T reduce(T value, Op& op, int valid) const {
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
      if (distance >= count) break;
      const T later = read(value, own + distance);
      if (own + distance < count && own + distance < valid) value = op(value, later);
    }
    return value;
  }

  /// Inclusive.
  template <class T, class Op>
  __device__ T scan(T value, Op& op) const {
#pragma unroll
    for (int distance = 1; distance < 32; distance *= 2) {
      if (distance >= count) break;
      const T earlier = read(value, own - distance);
      if (own >= distance) value = op(earlier, value);
    }
    return value;
  }
};

}  // namespace detail

template <class T, int kLanes = 32, int = 0>
class WarpReduce {
 public:
  struct TempStorage {};

  __device__ explicit WarpReduce(TempStorage&) {}

  template <class Op>
  __device__ T Reduce(T value, Op op, int valid = kLanes) {
    return detail::Lanes::part_of(kLanes).reduce(value, op, valid);
  }
  __device__ T Sum(T value, int valid = kLanes) { return Reduce(value, cub::Sum(), valid); }
  __device__ T Max(T value, int valid = kLanes) { return Reduce(value, cub::Max(), valid); }
  __device__ T Min(T value, int valid = kLanes) { return Reduce(value, cub::Min(), valid); }
};

/// Each scan may be given one more argument, which gets the total of all the lanes.
template <class T, int kLanes = 32, int = 0>
class WarpScan {
 public:
  struct TempStorage {};

  __device__ explicit WarpScan(TempStorage&) {}

  template <class Op, class... Total>
  __device__ void InclusiveScan(T value, T& result, Op op, Total&... total) {
    result = lanes_.scan(value, op);
    ((total = lanes_.read(result, kLanes - 1)), ...);
  }
  template <class Op, class... Total>
  __device__ void ExclusiveScan(T value, T& result, T initial, Op op, Total&... total) {
    InclusiveScan(value, value, op, total...);
    const T earlier = lanes_.read(value, lanes_.own - 1);
    result = lanes_.own == 0 ? initial : T(op(initial, earlier));
  }
  template <class... Total>
  __device__ void InclusiveSum(T value, T& result, Total&... total) {
    InclusiveScan(value, result, Sum(), total...);
  }
  template <class... Total>
  __device__ void ExclusiveSum(T value, T& result, Total&... total) {
    ExclusiveScan(value, result, T{}, Sum(), total...);
  }
  __device__ T Broadcast(T value, unsigned lane) { return lanes_.read(value, lane); }

 private:
  detail::Lanes lanes_ = detail::Lanes::part_of(kLanes);
};

}  // namespace cub
