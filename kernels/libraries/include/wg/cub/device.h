// Algorithms for the whole device. Each is called twice: with no storage to learn its size, and then to enqueue the
// work.
#pragma once

namespace cub {
namespace detail {

using thrust::detail::raw;
using thrust::detail::start_each;
using thrust::detail::Value;
using OnStream = thrust::detail::Policy<true>;

/// Scratch memory comes from cudaMallocAsync, so the program's storage goes unused.
template <class Work>
cudaError_t enqueue(void* storage, size_t& bytes, cudaStream_t stream, const Work& work) try {
  if (storage == nullptr) {
    bytes = 1;
  } else {
    work(OnStream{stream});
  }
  return cudaSuccess;
} catch (const thrust::system_error& error) {
  return static_cast<cudaError_t>(error.code().value());
} catch (const std::bad_alloc&) {
  return cudaErrorMemoryAllocation;
}

template <class T, class Source, class Op>
thrust::detail::Scan<T, Op, true> scan_of(OnStream on, ptrdiff_t n, Source load, Op op) {
  return {on, n, load, op};
}

/// A scan keeps the elements' order, which a reduction over strides would not.
template <class T, class Source, class Out, class Op>
void reduce(OnStream on, ptrdiff_t n, Source load, Out out, Op op, T initial) {
  const auto scan = scan_of<T>(on, n, load, op);
  start_each(on, 1, [=, through = scan.reader(), to = raw(out)](ptrdiff_t) mutable {
    *to = n > 0 ? T(op(initial, through(n - 1))) : initial;
  });
}

template <class T, class Source, class Out, class Op>
void scan(OnStream on, ptrdiff_t n, Source load, Out out, Op op) {
  const auto scan = scan_of<T>(on, n, load, op);
  start_each(on, n, [through = scan.reader(), to = raw(out)](ptrdiff_t i) { to[i] = through(i); });
}

template <class In, class Out, class Count, class Test>
void select(OnStream on, ptrdiff_t n, In in, Out out, Count count, Test is_kept) {
  const auto ones = [=] __host__ __device__(ptrdiff_t i) mutable -> ptrdiff_t { return is_kept(i) ? 1 : 0; };
  const auto scan = scan_of<ptrdiff_t>(on, n, ones, Sum());
  start_each(on, n > 0 ? n : 1,
             [=, kept = scan.reader(), from = raw(in), to = raw(out), total = raw(count)](ptrdiff_t i) {
               if (i == 0) *total = n > 0 ? kept(n - 1) : 0;
               if (n > 0 && kept(i) != (i == 0 ? 0 : kept(i - 1))) to[kept(i) - 1] = from[i];
             });
}

/// Orders keys as a radix sort of bits [begin, end) does.
template <class Key, bool kDescends>
struct ByBits {
  int begin, end;

  __host__ __device__ unsigned long long rank(Key key) const {
    constexpr unsigned long long kSign = 1ULL << (8 * sizeof(Key) - 1);
    unsigned long long bits = 0;
    __builtin_memcpy(&bits, &key, sizeof(Key));
    if constexpr (!std::is_integral_v<Key>) {
      bits = bits > kSign ? ~bits : bits | kSign;  // Both zeros are equal.
    } else if constexpr (std::is_signed_v<Key>) {
      bits ^= kSign;
    }
    return end <= begin ? 0 : bits << (64 - end) >> (64 - end + begin);
  }
  __host__ __device__ bool operator()(Key a, Key b) const { return kDescends ? rank(b) < rank(a) : rank(a) < rank(b); }
};

/// Sorts the positions of the keys, and has `move(to, from)` carry out the result.
template <bool kDescends, class Key, class Move>
void sort(OnStream on, const Key* keys, ptrdiff_t n, int begin_bit, int end_bit, Move move) {
  const thrust::detail::Buffer<ptrdiff_t, true> one(on, n), other(on, n);
  ptrdiff_t *from = one.get(), *to = other.get();
  const ByBits<Key, kDescends> order{begin_bit, end_bit};
  const auto less = [=] __host__ __device__(ptrdiff_t a, ptrdiff_t b) { return order(keys[a], keys[b]); };
  start_each(on, n, [=](ptrdiff_t i) { from[i] = i; });
  thrust::detail::sort_pieces(on, from, n, less);
  for (ptrdiff_t width = thrust::detail::kPiece; width < n; width *= 2) {
    thrust::detail::merge_runs(on, from, to, n, width, less);
    std::swap(from, to);
  }
  start_each(on, n, [=](ptrdiff_t i) { move(i, from[i]); });
}

}  // namespace detail

#define __WG_ALGORITHM static cudaError_t
#define __WG_STORAGE void *storage, size_t &bytes
#define __WG_ENQUEUE(...) return detail::enqueue(storage, bytes, stream, [&](detail::OnStream on) { __VA_ARGS__; })

struct DeviceReduce {
  template <class In, class Out, class Op, class T>
  __WG_ALGORITHM Reduce(__WG_STORAGE, In in, Out out, ptrdiff_t n, Op op, T initial, cudaStream_t stream = 0) {
    using Total = std::decay_t<decltype(op(initial, std::declval<detail::Value<In>>()))>;
    __WG_ENQUEUE(detail::reduce<Total>(on, n, thrust::detail::loading<Total>(in), out, op, initial));
  }
  template <class In, class Out>
  __WG_ALGORITHM Sum(__WG_STORAGE, In in, Out out, ptrdiff_t n, cudaStream_t stream = 0) {
    return Reduce(storage, bytes, in, out, n, cub::Sum(), detail::Value<Out>{}, stream);
  }
  template <class In, class Out>
  __WG_ALGORITHM Min(__WG_STORAGE, In in, Out out, ptrdiff_t n, cudaStream_t stream = 0) {
    return Reduce(storage, bytes, in, out, n, cub::Min(), std::numeric_limits<detail::Value<In>>::max(), stream);
  }
  template <class In, class Out>
  __WG_ALGORITHM Max(__WG_STORAGE, In in, Out out, ptrdiff_t n, cudaStream_t stream = 0) {
    return Reduce(storage, bytes, in, out, n, cub::Max(), std::numeric_limits<detail::Value<In>>::lowest(), stream);
  }
};

struct DeviceScan {
  template <class In, class Out, class Op>
  __WG_ALGORITHM InclusiveScan(__WG_STORAGE, In in, Out out, Op op, ptrdiff_t n, cudaStream_t stream = 0) {
    using T = std::decay_t<decltype(op(std::declval<detail::Value<In>>(), std::declval<detail::Value<In>>()))>;
    __WG_ENQUEUE(detail::scan<T>(on, n, thrust::detail::loading<T>(in), out, op));
  }
  template <class In, class Out, class Op, class Initial>
  __WG_ALGORITHM ExclusiveScan(__WG_STORAGE, In in, Out out, Op op, Initial initial, ptrdiff_t n,
                               cudaStream_t stream = 0) {
    using T = std::decay_t<decltype(op(initial, std::declval<detail::Value<In>>()))>;
    const auto shifted = [=, from = detail::raw(in)](ptrdiff_t i) { return i == 0 ? T(initial) : T(from[i - 1]); };
    __WG_ENQUEUE(detail::scan<T>(on, n, shifted, out, op));
  }
  template <class In, class Out>
  __WG_ALGORITHM InclusiveSum(__WG_STORAGE, In in, Out out, ptrdiff_t n, cudaStream_t stream = 0) {
    return InclusiveScan(storage, bytes, in, out, Sum(), n, stream);
  }
  template <class In, class Out>
  __WG_ALGORITHM ExclusiveSum(__WG_STORAGE, In in, Out out, ptrdiff_t n, cudaStream_t stream = 0) {
    return ExclusiveScan(storage, bytes, in, out, Sum(), detail::Value<In>{}, n, stream);
  }
};

struct DeviceSelect {
  template <class In, class Out, class Count, class Test>
  __WG_ALGORITHM If(__WG_STORAGE, In in, Out out, Count count, ptrdiff_t n, Test test, cudaStream_t stream = 0) {
    const auto is_kept = [=, from = detail::raw(in)](ptrdiff_t i) mutable -> bool { return test(from[i]); };
    __WG_ENQUEUE(detail::select(on, n, in, out, count, is_kept));
  }
  template <class In, class Flags, class Out, class Count>
  __WG_ALGORITHM Flagged(__WG_STORAGE, In in, Flags flags, Out out, Count count, ptrdiff_t n, cudaStream_t stream = 0) {
    __WG_ENQUEUE(detail::select(on, n, in, out, count, thrust::detail::loading<bool>(flags)));
  }
  template <class In, class Out, class Count>
  __WG_ALGORITHM Unique(__WG_STORAGE, In in, Out out, Count count, ptrdiff_t n, cudaStream_t stream = 0) {
    __WG_ENQUEUE(detail::select(on, n, in, out, count, thrust::detail::run_starts(in, thrust::equal_to<>())));
  }
};

#define __WG_SORTS(suffix, kDescends)                                                                                  \
  template <class Key>                                                                                                 \
  __WG_ALGORITHM SortKeys##suffix(__WG_STORAGE, const Key* keys, Key* sorted, ptrdiff_t n, int begin_bit = 0,          \
                                  int end_bit = 8 * sizeof(Key), cudaStream_t stream = 0) {                            \
    const auto move = [=](ptrdiff_t to, ptrdiff_t from) { sorted[to] = keys[from]; };                                  \
    __WG_ENQUEUE(detail::sort<kDescends>(on, keys, n, begin_bit, end_bit, move));                                      \
  }                                                                                                                    \
  template <class Key, class T>                                                                                        \
  __WG_ALGORITHM SortPairs##suffix(__WG_STORAGE, const Key* keys, Key* sorted, const T* values, T* moved, ptrdiff_t n, \
                                   int begin_bit = 0, int end_bit = 8 * sizeof(Key), cudaStream_t stream = 0) {        \
    const auto move = [=](ptrdiff_t to, ptrdiff_t from) { sorted[to] = keys[from], moved[to] = values[from]; };        \
    __WG_ENQUEUE(detail::sort<kDescends>(on, keys, n, begin_bit, end_bit, move));                                      \
  }

struct DeviceRadixSort {
  __WG_SORTS(, false)
  __WG_SORTS(Descending, true)
};

}  // namespace cub
