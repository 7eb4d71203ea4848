// out = a @ b, for a batch of matrices with any strides; `out` is dense. The first three kernels are a ladder: each
// gets more arithmetic out of every value that it loads.
#include "kernels/common.cuh"

// The part of the product that this block computes.
template <class T>
struct Tile {
  const T* a;  // The matrices that it belongs to.
  const T* b;
  T* out;
  unsigned row, column;  // Its corner.
  unsigned begin, end;   // Its slice of the depth.
};

// The grid has one dimension, because the other two end at 65,535 blocks.
template <class T>
__device__ Tile<T> find_tile(T* out, const Factor<T>& a, const Factor<T>& b, const Product& p, int height, int width) {
  unsigned index = blockIdx.x;
  const unsigned column = peel(index, p.column_tiles) * width;
  const unsigned row = peel(index, p.row_tiles) * height;
  out += index * p.rows * p.columns;
  const Offsets<2> matrix = locate(p.batch, peel(index, p.matrices));
  const unsigned begin = index * p.slice_depth;
  return {a.data + matrix.of[0], b.data + matrix.of[1], out, row, column, begin, min(begin + p.slice_depth, p.depth)};
}

template <class T>
__device__ const T* element(const T* matrix, const Factor<T>& factor, unsigned across, unsigned depth) {
  return matrix + (across * factor.across_stride + depth * factor.depth_stride);
}

constexpr int kTile = 16;

// A thread for each result. Every multiply-add waits for two loads from global memory.
template <class T>
__global__ void tensor_matmul_naive(T* out, Factor<T> a, Factor<T> b, Product p) {
  const Tile<T> tile = find_tile(out, a, b, p, kTile, kTile);
  const unsigned row = tile.row + threadIdx.y;
  const unsigned column = tile.column + threadIdx.x;
  if (row >= p.rows || column >= p.columns) return;
  T sum = 0;
  for (unsigned k = tile.begin; k < tile.end; ++k) sum += *element(tile.a, a, row, k) * *element(tile.b, b, column, k);
  tile.out[row * p.columns + column] = sum;
}

// Still a thread for each result, but the block first copies a square of each side into shared memory, where every
// value serves 16 threads. Now shared memory is the limit: two loads from it for each multiply-add.
template <class T>
__global__ void tensor_matmul_tiled(T* out, Factor<T> a, Factor<T> b, Product p) {
  __shared__ T left[kTile][kTile];
  __shared__ T right[kTile][kTile];
  const Tile<T> tile = find_tile(out, a, b, p, kTile, kTile);
  const unsigned x = threadIdx.x, y = threadIdx.y;
  const unsigned row = tile.row + y;
  const unsigned column = tile.column + x;
  T sum = 0;
  for (unsigned k = tile.begin; k < tile.end; k += kTile) {
    // Past an edge the squares hold zeros. No thread may leave early: the others need what it loads.
    left[y][x] = row < p.rows && k + x < tile.end ? *element(tile.a, a, row, k + x) : 0;
    right[y][x] = column < p.columns && k + y < tile.end ? *element(tile.b, b, column, k + y) : 0;
    __syncthreads();  // Everything is stored before anything is read...
#pragma unroll
    for (int i = 0; i < kTile; ++i) sum += left[y][i] * right[i][x];
    __syncthreads();  // ...and read before it is overwritten.
  }
  if (row < p.rows && column < p.columns) tile.out[row * p.columns + column] = sum;
}

// A panel is kTile steps of depth of one side, kSize across. This moves one panel after another from global memory,
// through registers, into shared memory. There it is always depth-major, however the matrix is stored.
template <class T, int kSize, int kThreads>
struct PanelMover {
  static constexpr int kQuads = kSize * kTile / 4 / kThreads;  // For each thread.
  // The padding shifts each row by four banks, so that the stores of a transposing warp do not collide.
  using Panel = T[kTile][kSize + 4];

  // Quads lie the way that memory runs, so that a warp reads whole sectors.
  __device__ PanelMover(const Factor<T>& side, const T* matrix, unsigned corner, unsigned extent, unsigned begin)
      : factor(side) {
    for (int i = 0; i < kQuads; ++i) {
      const unsigned quad = threadIdx.x + i * kThreads;
      across[i] = factor.along_depth ? quad / 2 % kSize : quad % (kSize / 4) * 4;
      depth[i] = factor.along_depth ? quad % 2 * 4 + quad / (2 * kSize) * 8 : quad / (kSize / 4);
      room_across[i] = extent - corner - across[i];
      from[i] = element(matrix, factor, corner + across[i], begin + depth[i]);
    }
  }

  // Starts the loads of the next panel. Whatever lies past an edge is zero.
  __device__ void fetch(int depth_left) {
#pragma unroll
    for (int i = 0; i < kQuads; ++i) {
      held[i] = four_of(T(0));
      if (room_across[i] > 0 && depth[i] < depth_left) {
        if (factor.quads) {
          held[i] = load_quad(from[i]);
        } else {
          const int room = factor.along_depth ? depth_left - depth[i] : room_across[i];
          for (int j = 0; j < 4; ++j) held[i].at[j] = j < room ? __ldg(from[i] + j) : 0;
        }
      }
      from[i] += kTile * factor.depth_stride;
    }
  }

  __device__ void store(Panel& panel) const {
    if (factor.along_depth) {
#pragma unroll
      for (int i = 0; i < 4 * kQuads; ++i) panel[depth[i / 4] + i % 4][across[i / 4]] = held[i / 4].at[i % 4];
    } else {
#pragma unroll
      for (int i = 0; i < kQuads; ++i) store_quad(&panel[depth[i]][across[i]], held[i]);
    }
  }

  const Factor<T> factor;
  int across[kQuads], depth[kQuads];  // Where each of this thread's quads lies in the panel.
  int room_across[kQuads];
  const T* from[kQuads];
  Quad<T> held[kQuads];
};

// Each thread keeps kRows x kColumns results in registers. With 8 x 8, four wide loads from shared memory feed 64
// multiply-adds, and at last arithmetic is the limit. The launch bounds leave registers for three blocks on an SM, so
// that one can compute while another waits at a barrier.
template <class T, int kHeight, int kWidth, int kRows, int kColumns>
__global__ void __launch_bounds__(kHeight / kRows * (kWidth / kColumns), 3)
    tensor_matmul_register_tiled(T* out, Factor<T> a, Factor<T> b, Product p) {
  constexpr int kThreadsDown = kHeight / kRows, kThreadsAcross = kWidth / kColumns;
  using LeftMover = PanelMover<T, kHeight, kThreadsDown * kThreadsAcross>;
  using RightMover = PanelMover<T, kWidth, kThreadsDown * kThreadsAcross>;
  __shared__ __align__(16) typename LeftMover::Panel left;
  __shared__ __align__(16) typename RightMover::Panel right;

  const Tile<T> tile = find_tile(out, a, b, p, kHeight, kWidth);
  LeftMover left_mover(a, tile.a, tile.row, p.rows, tile.begin);
  RightMover right_mover(b, tile.b, tile.column, p.columns, tile.begin);
  // A thread's results come in fours, spread out so that neighbouring threads read neighbouring quads.
  const auto row_of = [](int i) { return (threadIdx.x / kThreadsAcross + i / 4 * kThreadsDown) * 4 + i % 4; };
  const auto column_of = [](int j) { return (threadIdx.x % kThreadsAcross + j / 4 * kThreadsAcross) * 4 + j % 4; };

  Quad<T> sums[kRows][kColumns / 4] = {};
  int depth_left = tile.end - tile.begin;
  left_mover.fetch(depth_left);
  right_mover.fetch(depth_left);
  while (depth_left > 0) {
    left_mover.store(left);
    right_mover.store(right);
    __syncthreads();
    depth_left -= kTile;
    if (depth_left > 0) {  // The next panels are on their way while these are multiplied.
      left_mover.fetch(depth_left);
      right_mover.fetch(depth_left);
    }
#pragma unroll
    for (int k = 0; k < kTile; ++k) {
      Quad<T> x[kRows / 4], y[kColumns / 4];
      for (int i = 0; i < kRows; i += 4) x[i / 4] = load_quad(&left[k][row_of(i)]);
      for (int j = 0; j < kColumns; j += 4) y[j / 4] = load_quad(&right[k][column_of(j)]);
#pragma unroll
      for (int i = 0; i < kRows; ++i) {
        for (int j = 0; j < kColumns; ++j) sums[i][j / 4].at[j % 4] += x[i / 4].at[i % 4] * y[j / 4].at[j % 4];
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < kRows; ++i) {
#pragma unroll
    for (int j = 0; j < kColumns; j += 4) {
      const unsigned row = tile.row + row_of(i), column = tile.column + column_of(j);
      if (row >= p.rows || column >= p.columns) continue;
      T* const to = tile.out + (row * p.columns + column);
      if (p.columns % 4 == 0) {
        store_quad(to, sums[i][j / 4]);
      } else {
        for (int n = 0; n < 4; ++n) {
          if (column + n < p.columns) to[n] = sums[i][j / 4].at[n];
        }
      }
    }
  }
}

// With one row, as when a model writes a token at a time, each value of b is used once. Tiles have nothing to offer,
// and all that counts is to stream b in wide, coalesced loads. If b is stored by rows, a thread takes four columns...
template <class T>
__global__ void tensor_matmul_vector_by_rows(T* out, Factor<T> a, Factor<T> b, Product p) {
  const Tile<T> tile = find_tile(out, a, b, p, 1, 4 * blockDim.x);
  const unsigned column = tile.column + 4 * threadIdx.x;
  if (column >= p.columns) return;
  Quad<T> sums = {};
#pragma unroll 4
  for (unsigned k = tile.begin; k < tile.end; ++k) {
    const T x = *element(tile.a, a, 0, k);
    const Quad<T> y = load_quad(tile.b + (k * b.depth_stride + column));
    for (int j = 0; j < 4; ++j) sums.at[j] += x * y.at[j];
  }
  store_quad(tile.out + column, sums);
}

// ...and if it is stored by columns, a warp takes one.
template <class T>
__global__ void tensor_matmul_vector_by_columns(T* out, Factor<T> a, Factor<T> b, Product p) {
  const Tile<T> tile = find_tile(out, a, b, p, 1, blockDim.y);
  const unsigned column = tile.column + threadIdx.y;
  if (column >= p.columns) return;
  T sum = 0;
#pragma unroll 2
  for (unsigned k = tile.begin + 4 * threadIdx.x; k < tile.end; k += 4 * kWarp) {
    const Quad<T> x = load_quad(tile.a + k);
    const Quad<T> y = load_quad(tile.b + (column * b.across_stride + k));
    for (int j = 0; j < 4; ++j) sum += x.at[j] * y.at[j];
  }
  sum = across_warp<op::Sum>(sum);
  if (threadIdx.x == 0) tile.out[column] = sum;
}

#define MATMUL(T, ...) INSTANTIATE(__VA_ARGS__(T*, Factor<T>, Factor<T>, Product))
#define MATMULS(T)                                         \
  MATMUL(T, tensor_matmul_naive<T>)                        \
  MATMUL(T, tensor_matmul_tiled<T>)                        \
  MATMUL(T, tensor_matmul_register_tiled<T, 32, 32, 4, 4>) \
  MATMUL(T, tensor_matmul_vector_by_rows<T>)               \
  MATMUL(T, tensor_matmul_vector_by_columns<T>)
FOR_BOTH_FLOATS(MATMULS)
// Models train in float32, so it has tiles for every shape.
MATMUL(float, tensor_matmul_register_tiled<float, 16, 64, 4, 4>)
MATMUL(float, tensor_matmul_register_tiled<float, 64, 16, 4, 4>)
MATMUL(float, tensor_matmul_register_tiled<float, 64, 64, 8, 4>)
MATMUL(float, tensor_matmul_register_tiled<float, 128, 64, 8, 8>)
