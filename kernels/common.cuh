// What all the kernels use: finding a thread's element, wide loads and stores, and combining values within a warp.
#pragma once

#include <type_traits>

#include "kernels/arguments.h"
#include "kernels/ops.h"

using namespace warpglass::kernels;

using Index = long long;  // An element of an int64 tensor.

constexpr int kWarp = 32;
constexpr unsigned kAllLanes = 0xffffffff;

/// Kernels are templates; this names the instance of one that should be compiled.
#define INSTANTIATE(...) template __global__ void __VA_ARGS__;
#define FOR_BOTH_FLOATS(KERNELS) KERNELS(float) KERNELS(double)

__device__ inline unsigned thread_in_grid() { return blockIdx.x * blockDim.x + threadIdx.x; }

/// For kernels that give each row a warp, or several: threadIdx.x runs along the row, and threadIdx.y picks it.
__device__ inline unsigned row_in_grid() { return blockIdx.x * blockDim.y + threadIdx.y; }

/// Takes the innermost coordinate off a flat index: returns index % length, and leaves index / length.
__device__ inline unsigned peel(unsigned& index, Divisor length) {
  const unsigned quotient = (__umulhi(index, length.multiplier) + index) >> length.shift;
  const unsigned remainder = index - quotient * length.value;
  index = quotient;
  return remainder;
}

template <int N>
struct Offsets {
  unsigned of[N];
};

/// Where the element with this row-major index lies in each array: the sum of its coordinates times their strides.
template <int N>
__device__ inline Offsets<N> locate(const Layout<N>& layout, unsigned index) {
  Offsets<N> offsets = {};
  // Unrolled, since an array that is indexed at run time would have to be copied to slow local memory.
#pragma unroll
  for (int dim = 0; dim < kMaxRank - 1; ++dim) {
    if (dim == layout.inner_rank) break;
    const unsigned coordinate = peel(index, layout.inner_length[dim]);
    for (int i = 0; i < N; ++i) offsets.of[i] += coordinate * layout.inner_stride[dim][i];
  }
  for (int i = 0; i < N; ++i) offsets.of[i] += index * layout.outer_stride[i];
  return offsets;
}

/// Four neighbours. If their address is a multiple of 16 bytes, they move in one instruction, or two for wider types.
template <class T>
struct Quad {
  T at[4];
};

__device__ inline Quad<float> load_quad(const float* from) {
  const float4 quad = *reinterpret_cast<const float4*>(from);
  return {{quad.x, quad.y, quad.z, quad.w}};
}

__device__ inline Quad<double> load_quad(const double* from) {
  const double2 low = reinterpret_cast<const double2*>(from)[0], high = reinterpret_cast<const double2*>(from)[1];
  return {{low.x, low.y, high.x, high.y}};
}

__device__ inline void store_quad(float* to, const Quad<float>& quad) {
  *reinterpret_cast<float4*>(to) = make_float4(quad.at[0], quad.at[1], quad.at[2], quad.at[3]);
}

template <class T>
__device__ inline void store_quad(T* to, const Quad<T>& quad) {
  using Pair = std::conditional_t<std::is_same_v<T, double>, double2, longlong2>;
  reinterpret_cast<Pair*>(to)[0] = Pair{quad.at[0], quad.at[1]};
  reinterpret_cast<Pair*>(to)[1] = Pair{quad.at[2], quad.at[3]};
}

template <class T>
__device__ inline Quad<T> four_of(T value) {
  return {{value, value, value, value}};
}

/// Combines a value from each lane, and gives every lane the result. Lanes swap registers in pairs, 16 apart, then
/// 8, and so on: no shared memory and no barrier.
template <class Op, class T>
__device__ inline T across_warp(T value) {
#pragma unroll
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    value = Op::apply(value, __shfl_xor_sync(kAllLanes, value, distance));
  }
  return value;
}
