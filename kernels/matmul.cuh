// What the matmul kernels have in common: finding a block's tile, and bringing its operands into shared memory.
#pragma once
#include "kernels/common.cuh"
#include "kernels/matmul_tiles.h"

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

// A panel is kTile steps of depth of one side, kSize across. This moves one panel after another from global memory,
// through registers, into shared memory. There it is always depth-major, however the matrix is stored.
template <class T, int kSize, int kThreads, int kPadding = 4>
struct PanelMover {
  static constexpr int kQuads = kSize * kTile / 4 / kThreads;  // For each thread.
  // The usual padding shifts each row by four banks, so that the stores of a transposing warp do not collide.
  using Panel = T[kTile][kSize + kPadding];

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
