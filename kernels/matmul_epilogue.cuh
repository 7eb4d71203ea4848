// The end of every product: sums are scaled, biased, activated, rounded and stored.
#pragma once
#include "kernels/matmul.cuh"

// One element, or four neighbours.
template <class Sum, int N>
struct Run {
  Sum at[N];

  template <class T>
  __device__ static Run load(const void* array, unsigned offset) {
    const T* const from = static_cast<const T*>(array) + offset;
    if constexpr (N == 1) {
      return {{Sum(*from)}};
    } else {
      const Quad<Sum> quad = load_quad(from);
      return {{quad.at[0], quad.at[1], quad.at[2], quad.at[3]}};
    }
  }

  template <class T>
  __device__ void store(void* array, unsigned offset) const {
    T* const to = static_cast<T*>(array) + offset;
    if constexpr (N == 1) {
      *to = T(at[0]);
    } else {
      store_quad(to, Quad<Sum>{{at[0], at[1], at[2], at[3]}});
    }
  }

  template <class Op>
  __device__ void apply() {
    for (Sum& value : at) value = Op::apply(value);
  }
};

// Finishes the runs of N sums that start at one column. The results are of type T, and their matrix is `start` elements
// into `out`.
template <class T, class Sum, int N>
struct Finisher {
  using Values = Run<Sum, N>;

  __device__ Finisher(void* results, const Epilogue<Sum>& epilogue, unsigned start, unsigned column)
      : out(results), e(epilogue), top(start + column) {
    if (e.alpha_on_device) alpha = __ldg(e.alpha_on_device);
    if (e.beta_on_device) beta = __ldg(e.beta_on_device);
    for (Sum& value : bias.at) value = -Sum(0);  // Which changes no sum, not even -0.
    if (e.bias && !e.bias_by_row) bias = Values::template load<T>(e.bias, column);
  }

  // Most products are, and then need no branch.
  __device__ bool is_simple() const {
    return alpha != 0 && beta == 0 && !(e.bias && e.bias_by_row) && e.activation == Activate::None;
  }

  template <bool kSimple = false>
  __device__ void store(unsigned row, Values sums) const {
    const unsigned offset = top + row * e.row_stride;
    if constexpr (!std::is_integral_v<Sum>) {
      // As in BLAS, what is multiplied by 0 does not count, even if it is a NaN.
      for (int i = 0; i < N; ++i) sums.at[i] = alpha * (kSimple || alpha != 0 ? sums.at[i] : 0) + bias.at[i];
      if (!kSimple && beta != 0) {
        const Values addend = Values::template load<T>(e.addend, offset);
        for (int i = 0; i < N; ++i) sums.at[i] += beta * addend.at[i];
      }
      if (!kSimple && e.bias && e.bias_by_row) {
        for (Sum& sum : sums.at) sum += Sum(static_cast<const T*>(e.bias)[row]);
      }
      if (!kSimple && e.activation != Activate::None) {
        if (e.before_activation) sums.template store<T>(e.before_activation, offset);
        if (e.activation == Activate::Relu) sums.template apply<op::Relu>();
        if (e.activation == Activate::Gelu) sums.template apply<op::Gelu>();
        if (e.activation == Activate::GeluTanh) sums.template apply<op::GeluTanh>();
      }
    }
    sums.template store<T>(out, offset);
  }

  void* const out;
  const Epilogue<Sum> e;
  const unsigned top;
  Sum alpha = e.alpha, beta = e.beta;
  Values bias;
};

template <class T, class Sum, int N>
__device__ inline void finish(void* out, const Epilogue<Sum>& e, unsigned start, unsigned row, unsigned column,
                              Run<Sum, N> sums) {
  Finisher<T, Sum, N>(out, e, start, column).store(row, sums);
}

// Calls `visit(result, run)` with a value of the result's type, and a Run as long as the epilogue allows.
template <class T, class Visit>
__device__ inline void with_result_type(const Epilogue<Accumulator<T>>& e, Visit visit) {
  using Sum = Accumulator<T>;
  const auto with_run = [&](auto result) { e.quads ? visit(result, Run<Sum, 4>{}) : visit(result, Run<Sum, 1>{}); };
  sizeof(T) < sizeof(Sum) && e.keeps_sums ? with_run(Sum{}) : with_run(T{});
}

// Some rows of a tile's sums, in shared memory.
template <class Sum, int kRows, int kColumns, int kPadding>
struct alignas(16) Band {
  static constexpr int kHeight = kRows, kWidth = kColumns;
  Sum at[kRows][kColumns + kPadding];
};

// A thread's sums lie where the arithmetic wanted them. They pass through shared memory, a band at a time, so that a
// warp writes whole rows. Each band has as many of `sums`, and `put(i, part)` stores the i-th of those.
template <class T, int kBands, int kThreads, class AnyBand, class Part, int kParts, class Put>
__device__ inline void store_tile(void* out, const Product& p, const Epilogue<Accumulator<T>>& e, const Tile& tile,
                                  AnyBand& band, Part (&sums)[kParts], Put put) {
  constexpr int kEach = kParts / kBands;
  using Sum = Accumulator<T>;
#pragma unroll 1
  for (int now = 0; now < kBands; ++now) {
    __syncthreads();  // The band takes the place of the stages, or of the band before.
#pragma unroll
    for (int i = 0; i < kEach; ++i) put(i, sums[i]);
    // Registers cannot be indexed at run time, so the later bands move up instead.
#pragma unroll
    for (int i = kEach; i < kParts; ++i) sums[i - kEach] = sums[i];
    __syncthreads();
    with_result_type<T>(e, [&](auto result, auto run) {
      constexpr int kRun = sizeof run / sizeof(Sum), kThreadsAcross = AnyBand::kWidth / kRun;
      const unsigned x = threadIdx.x % kThreadsAcross * kRun, top = tile.row + now * AnyBand::kHeight;
      if (tile.column + x >= p.columns) return;
      constexpr int kRowsAtOnce = kThreads / kThreadsAcross;
      static_assert(AnyBand::kHeight % kRowsAtOnce == 0);
      const Finisher<decltype(result), Sum, kRun> finisher(out, e, tile.result, tile.column + x);
      const int first = threadIdx.x / kThreadsAcross, height = min(AnyBand::kHeight, int(p.rows - top));
      if (kRun > 1 && height == AnyBand::kHeight && finisher.is_simple()) {
#pragma unroll 4
        for (int y = 0; y < AnyBand::kHeight; y += kRowsAtOnce)
          finisher.template store<true>(top + first + y, run.template load<Sum>(band.at[first + y], x));
        return;
      }
#pragma unroll 1
      for (int y = first; y < height; y += kRowsAtOnce) finisher.store(top + y, run.template load<Sum>(band.at[y], x));
    });
  }
}

// The second launch of split-K. `slices` are dense copies of the whole batch of results. threadIdx.x picks a run, and
// the warps of a block share its slices.
template <class T>
__global__ void tensor_matmul_add_slices(void* out, const Accumulator<T>* slices, Slices s,
                                         Epilogue<Accumulator<T>> e) {
  using Sum = Accumulator<T>;
  __shared__ Sum shares[kSliceWarps][4][kWarp];
  with_result_type<T>(e, [&](auto result, auto sums) {
    constexpr int kRun = sizeof sums / sizeof(Sum);
    unsigned index = thread_in_grid() * kRun;
    const bool inside = index < s.size;
    if (inside) {
#pragma unroll 4
      for (unsigned slice = threadIdx.y; slice < s.count; slice += blockDim.y) {
        const auto part = sums.template load<Sum>(slices, slice * s.size + index);
        for (int i = 0; i < kRun; ++i) sums.at[i] = op::Add::apply(sums.at[i], part.at[i]);
      }
    }
    if (blockDim.y > 1) {
      for (int i = 0; i < kRun; ++i) shares[threadIdx.y][i][threadIdx.x] = sums.at[i];
      __syncthreads();
      if (threadIdx.y > 0) return;
      for (int warp = 1; warp < kSliceWarps; ++warp) {
        for (int i = 0; i < kRun; ++i) sums.at[i] = op::Add::apply(sums.at[i], shares[warp][i][threadIdx.x]);
      }
    }
    const unsigned column = peel(index, s.columns), row = peel(index, s.rows);
    if (inside) finish<decltype(result)>(out, e, index * s.matrix_stride, row, column, sums);
  });
}

#define ADD_SLICES(T) \
  INSTANTIATE(tensor_matmul_add_slices<T>(void*, const Accumulator<T>*, Slices, Epilogue<Accumulator<T>>))
