// The steps that algorithms are made of: for each index, reduce, and scan. Each is a loop on the host and a launch or
// two on the device.
#pragma once

namespace thrust::detail {

inline ptrdiff_t divided_up(ptrdiff_t count, ptrdiff_t each) { return (count + each - 1) / each; }

/// Room for intermediate values, on the side where the algorithm runs.
template <class T, bool kOnDevice>
class Buffer {
 public:
  Buffer(Policy<kOnDevice> policy, ptrdiff_t count) : count_(count > 0 ? count : 0), stream_(policy.stream) {
    if constexpr (kOnDevice) {
      check(cudaMallocAsync(reinterpret_cast<void**>(&data_), count_ * sizeof(T), stream_));
      // The padding within objects is copied along with them, and is no unwritten read of the program's.
      if (std::is_class_v<T>) check(cudaMemsetAsync(data_, 0, count_ * sizeof(T), stream_));
    } else {
      data_ = static_cast<T*>(::malloc(count_ * sizeof(T)));
      if constexpr (!std::is_trivially_destructible_v<T>) std::uninitialized_default_construct_n(data_, count_);
    }
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() {
    if constexpr (kOnDevice) {
      cudaFreeAsync(data_, stream_);
    } else {
      if constexpr (!std::is_trivially_destructible_v<T>) std::destroy_n(data_, count_);
      ::free(data_);
    }
  }
  T* get() const { return data_; }

 private:
  T* data_ = nullptr;
  ptrdiff_t count_;
  cudaStream_t stream_;
};

/// Element i of an iterator, as a T.
template <class T, class It = T*>
struct Load {
  It from;
  T operator()(ptrdiff_t i) const { return from[i]; }
};

template <class T, class It>
auto loading(It first) {
  return Load<T, decltype(raw(first))>{raw(first)};
}

template <bool kOnDevice, class Body>
void start_each(Policy<kOnDevice> policy, ptrdiff_t n, Body body) {
  if constexpr (kOnDevice) {
    if (n > 0) __WG_LAUNCH(for_each_kernel<Body>, divided_up(n, kBlock), policy.stream, n, body);
  } else {
    for (ptrdiff_t i = 0; i < n; ++i) body(i);
  }
}

/// Thrust's algorithms return when their work is done, so each ends with this or with `evaluate`.
template <bool kOnDevice, class Body>
void each(Policy<kOnDevice> policy, ptrdiff_t n, Body body) {
  start_each(policy, n, body);
  if constexpr (kOnDevice) check(cudaStreamSynchronize(policy.stream));
}

/// What `f` returns when it is called once, on the policy's side.
template <class T, bool kOnDevice, class F>
T evaluate(Policy<kOnDevice> policy, F f) {
  if constexpr (kOnDevice) {
    const Buffer<T, true> result(policy, 1);
    start_each(policy, 1, [=, to = result.get()](ptrdiff_t) mutable { *to = f(); });
    alignas(T) unsigned char bytes[sizeof(T)];
    check(cudaMemcpyAsync(bytes, result.get(), sizeof(T), cudaMemcpyDeviceToHost, policy.stream));
    check(cudaStreamSynchronize(policy.stream));
    return *reinterpret_cast<T*>(bytes);
  } else {
    return f();
  }
}

template <bool kOnDevice, class T, class Source, class Op>
T fold(Policy<kOnDevice> policy, ptrdiff_t n, Source load, T init, Op op) {
  if constexpr (kOnDevice) {
    if (n <= 0) return init;
    const ptrdiff_t blocks = n > 4 * kBlock * kBlock ? kBlock : divided_up(n, 4 * kBlock);
    const Buffer<T, true> totals(policy, blocks + 1);
    T* const whole = totals.get() + (blocks > 1 ? blocks : 0);
    __WG_LAUNCH((reduce_kernel<T, Source, Op>), blocks, policy.stream, totals.get(), n, load, op);
    if (blocks > 1) __WG_LAUNCH((reduce_kernel<T, Load<T>, Op>), 1, policy.stream, whole, blocks, {totals.get()}, op);
    return evaluate<T>(policy, [=]() mutable { return op(init, *whole); });
  } else {
    for (ptrdiff_t i = 0; i < n; ++i) {
      T next = load(i);
      init = op(init, next);
    }
    return init;
  }
}

/// The inclusive scan of n elements. It is complete before anything reads it, so algorithms can work in place.
template <class T, class Op, bool kOnDevice>
class Scan {
 public:
  /// Adds the chunks before element i to what its own chunk has, which saves a pass over the elements.
  struct Reader {
    T* within_chunks;
    T* through_chunks;
    int chunk_bits;
    mutable Op op;

    T operator()(ptrdiff_t i) const {
      const ptrdiff_t chunk = i >> chunk_bits;
      return chunk == 0 ? within_chunks[i] : T(op(through_chunks[chunk - 1], within_chunks[i]));
    }
  };

  template <class Source>
  Scan(Policy<kOnDevice> policy, ptrdiff_t n, Source load, Op op)
      : memory_(policy, n + (kOnDevice ? 2 * kBlock + 1 : 0)), reader_{memory_.get(), memory_.get() + n, 62, op} {
    T* const out = memory_.get();
    if constexpr (kOnDevice) {
      if (n <= 0) return;
      int& bits = reader_.chunk_bits = 10;
      while (divided_up(n, ptrdiff_t{1} << bits) > kBlock) ++bits;
      const ptrdiff_t chunks = divided_up(n, ptrdiff_t{1} << bits);
      T* const totals = out + n + kBlock;
      __WG_LAUNCH((scan_kernel<T, Source, Op>), chunks, policy.stream, out, totals, n, ptrdiff_t{1} << bits, load, op);
      if (chunks == 1) return;
      __WG_LAUNCH((scan_kernel<T, Load<T>, Op>), 1, policy.stream, out + n, totals + kBlock, chunks, chunks, {totals},
                  op);
    } else {
      for (ptrdiff_t i = 0; i < n; ++i) {
        out[i] = load(i);
        if (i > 0) out[i] = op(out[i - 1], out[i]);
      }
    }
  }

  Reader reader() const { return reader_; }

 private:
  Buffer<T, kOnDevice> memory_;
  Reader reader_;
};

/// Copies within one side.
template <bool kOnDevice, class In, class Out>
void assign(Policy<kOnDevice> policy, ptrdiff_t n, In first, Out out) {
  each(policy, n, [from = raw(first), to = raw(out)](ptrdiff_t i) { to[i] = from[i]; });
}

/// A copy of a range, for algorithms that rearrange it in place.
template <class T, bool kOnDevice>
struct Snapshot : Buffer<T, kOnDevice> {
  template <class It>
  Snapshot(Policy<kOnDevice> policy, It first, ptrdiff_t n) : Snapshot::Buffer(policy, n) {
    assign(policy, n, first, this->get());
  }
};

}  // namespace thrust::detail

// Every algorithm begins with a policy. The form without one comes from __WG_INFER_POLICY.
#define __WG_POLICY detail::Policy<kOnDevice> policy
