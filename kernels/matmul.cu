// out = a @ b, for a batch of matrices with any strides. The first three kernels are a ladder: each gets more
// arithmetic out of every value that it loads. The fourth rung is matmul_tensor_core.cu.
#include "kernels/matmul_plan.h"
#include "kernels/matmul_registers.cuh"

constexpr int kTile = 16;

template <class T>
__device__ const T* element(const Factor<T>& factor, unsigned start, unsigned across, unsigned depth) {
  return factor.data + (start + across * factor.across_stride + depth * factor.depth_stride);
}

// A thread for each result. Every multiply-add waits for two loads from global memory.
template <class T>
__global__ void tensor_matmul_naive(void* out, Factor<T> a, Factor<T> b, Product p, Epilogue<T> e) {
  const Tile tile = find_tile(p);
  const unsigned row = tile.row + threadIdx.y;
  const unsigned column = tile.column + threadIdx.x;
  if (row >= p.rows || column >= p.columns) return;
  T sum = 0;
  for (unsigned k = tile.begin; k < tile.end; ++k)
    sum += *element(a, tile.left, row, k) * *element(b, tile.right, column, k);
  finish<T>(out, e, tile.result, row, column, Run<T, 1>{sum});
}

// Still a thread for each result, but the block first copies a square of each side into shared memory, where every
// value serves 16 threads. Now shared memory is the limit: two loads from it for each multiply-add.
template <class T>
__global__ void tensor_matmul_tiled(void* out, Factor<T> a, Factor<T> b, Product p, Epilogue<T> e) {
  __shared__ T left[kTile][kTile];
  __shared__ T right[kTile][kTile];
  const Tile tile = find_tile(p);
  const unsigned x = threadIdx.x, y = threadIdx.y;
  const unsigned row = tile.row + y;
  const unsigned column = tile.column + x;
  T sum = 0;
  for (unsigned k = tile.begin; k < tile.end; k += kTile) {
    // Past an edge the squares hold zeros. No thread may leave early: the others need what it loads.
    left[y][x] = row < p.rows && k + x < tile.end ? *element(a, tile.left, row, k + x) : 0;
    right[y][x] = column < p.columns && k + y < tile.end ? *element(b, tile.right, column, k + y) : 0;
    __syncthreads();  // Everything is stored before anything is read...
#pragma unroll
    for (int i = 0; i < kTile; ++i) sum += left[y][i] * right[i][x];
    __syncthreads();  // ...and read before it is overwritten.
  }
  if (row < p.rows && column < p.columns) finish<T>(out, e, tile.result, row, column, Run<T, 1>{sum});
}

// Moves panels through registers, where they can be transposed, and wait while the step before is multiplied.
template <class T, class Panel, int kThreads>
struct QuadMover {
  static constexpr bool kIsAsync = false;
  static constexpr int kSize = Panel::kSize;
  static constexpr int kQuads = kSize * Panel::kDepth / 4 / kThreads;  // For each thread.

  // Quads lie the way that memory runs, so that a warp reads whole sectors.
  __device__ QuadMover(const Factor<T>& side, Strip strip) : factor(side) {
#pragma unroll
    for (int i = 0; i < kQuads; ++i) {
      const unsigned quad = threadIdx.x + i * kThreads;
      across[i] = factor.along_depth ? quad / 2 % kSize : quad % (kSize / 4) * 4;
      depth[i] = factor.along_depth ? quad % 2 * 4 + quad / (2 * kSize) * 8 : quad / (kSize / 4);
      room_across[i] = strip.extent - strip.corner - across[i];
      from[i] = element(factor, strip.start, strip.corner + across[i], strip.begin + depth[i]);
    }
  }

  __device__ void start(Panel&, int depth_left) {
#pragma unroll
    for (int i = 0; i < kQuads; ++i) {
      Quad<T> quad = {};
      if (room_across[i] > 0 && depth[i] < depth_left) {
        if (factor.aligned) {
          quad = load_quad(from[i]);
        } else {
          const int room = factor.along_depth ? depth_left - depth[i] : room_across[i];
#pragma unroll
          for (int j = 0; j < 4; ++j) quad.at[j] = j < room ? __ldg(from[i] + j) : 0;
        }
      }
      held[i] = quad;
      from[i] += Panel::kDepth * factor.depth_stride;
    }
  }

  __device__ void finish(Panel& panel) const {
    if (factor.along_depth) {
#pragma unroll
      for (int i = 0; i < 4 * kQuads; ++i) panel.at(across[i / 4], depth[i / 4] + i % 4) = held[i / 4].at[i % 4];
    } else {
#pragma unroll
      for (int i = 0; i < kQuads; ++i) store_quad(&panel.at(across[i], depth[i]), held[i]);
    }
  }

  const Factor<T> factor;
  int across[kQuads], depth[kQuads];  // Where each of this thread's quads lies in the panel.
  int room_across[kQuads];
  const T* from[kQuads];
  Quad<T> held[kQuads] = {};
};

// Many results for each thread; see matmul_registers.cuh. The launch bounds leave registers for three blocks on an SM,
// so that one can compute while another waits at a barrier.
template <class T, int kHeight, int kWidth, int kRows, int kColumns>
__global__ void __launch_bounds__(kHeight / kRows * (kWidth / kColumns), kRows > 8 ? 2 : 3)
    tensor_matmul_register_tiled(void* out, Factor<T> a, Factor<T> b, Product p, Epilogue<T> e) {
  using Work = RegisterTile<T, kHeight, kWidth, kRows, kColumns>;
  const Tile tile = find_tile(p);
  Work::compute(out, QuadMover<T, typename Work::LeftPanel, Work::kThreads>(a, left_of(tile, p)),
                QuadMover<T, typename Work::RightPanel, Work::kThreads>(b, right_of(tile, p)), p, e, tile);
}

// With one row, as when a model writes a token at a time, each value of b is used once. Tiles have nothing to offer,
// and all that counts is to stream b in wide, coalesced loads. If b is stored by rows, a thread takes four columns...
template <class T>
__global__ void tensor_matmul_vector_by_rows(void* out, Factor<T> a, Factor<T> b, Product p, Epilogue<T> e) {
  const Tile tile = find_tile(p);
  const unsigned column = tile.column + 4 * threadIdx.x;
  if (column >= p.columns) return;
  Run<T, 4> sums = {};
#pragma unroll 4
  for (unsigned k = tile.begin; k < tile.end; ++k) {
    const T x = *element(a, tile.left, 0, k);
    const Quad<T> y = load_quad(b.data + (tile.right + k * b.depth_stride + column));
    for (int j = 0; j < 4; ++j) sums.at[j] += x * y.at[j];
  }
  finish<T>(out, e, tile.result, 0, column, sums);
}

// ...and if it is stored by columns, a warp takes four, so that each part of the vector is loaded once for all of them.
template <class T>
__global__ void tensor_matmul_vector_by_columns(void* out, Factor<T> a, Factor<T> b, Product p, Epilogue<T> e) {
  const Tile tile = find_tile(p);
  const unsigned first = tile.column + 4 * threadIdx.y;
  if (first >= p.columns) return;
  const T* columns[4];  // Past the edge, the last one again.
  for (int i = 0; i < 4; ++i) columns[i] = element(b, tile.right, min(first + i, p.columns - 1), 0);
  T sums[4] = {};
#pragma unroll 2
  for (unsigned k = tile.begin + 4 * threadIdx.x; k < tile.end; k += 4 * kWarp) {
    const Quad<T> x = load_quad(a.data + (tile.left + k));
    for (int i = 0; i < 4; ++i) {
      const Quad<T> y = load_quad(columns[i] + k);
      for (int j = 0; j < 4; ++j) sums[i] += x.at[j] * y.at[j];
    }
  }
  Run<T, 1> mine = {};  // Lane i finishes column i.
  for (unsigned i = 0; i < 4; ++i) {
    const T sum = across_warp<op::Sum>(sums[i]);
    if (threadIdx.x == i) mine = {sum};
  }
  if (threadIdx.x < 4 && first + threadIdx.x < p.columns) finish<T>(out, e, tile.result, 0, first + threadIdx.x, mine);
}

#define MATMUL(T, ...) INSTANTIATE(__VA_ARGS__(void*, Factor<T>, Factor<T>, Product, Epilogue<T>))
#define PLAIN_MATMULS(T) MATMUL(T, tensor_matmul_naive<T>) MATMUL(T, tensor_matmul_tiled<T>)
#define REGISTER_TILED(T, height, width, rows, columns, ...) \
  MATMUL(T, tensor_matmul_register_tiled<T, height, width, rows, columns>)
#define FAST_MATMULS(T)                      \
  WARPGLASS_GENERAL_TILE(REGISTER_TILED, T)  \
  MATMUL(T, tensor_matmul_vector_by_rows<T>) \
  MATMUL(T, tensor_matmul_vector_by_columns<T>)
FOR_DTYPES(WideNumbers, PLAIN_MATMULS)
FOR_DTYPES(WideFloats, FAST_MATMULS)
FOR_DTYPES(Numbers, ADD_SLICES)
WARPGLASS_FLOAT32_TILES(REGISTER_TILED)
