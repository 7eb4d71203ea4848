// Convolution as an implicit GEMM. With each window of an image laid out as a column, a convolution is a matmul, and
// so are both its gradients. That matrix would be nine times the size of the image, so it is never stored: the tiles
// are those of the matmul, and only their panels are filled differently.
#pragma once
#include "kernels/matmul_fragments.cuh"
#include "kernels/matmul_registers.cuh"

// Planar images never have their planes innermost, and their kernels do not pay for asking.
template <bool kPlanar = true, int kRank>
__device__ inline Place<kRank> place_on(const Axis<kRank>& axis, unsigned index, bool exists) {
  constexpr int kNowhere = -(1 << 30);
  int coordinates[kRank + 1];
  for (int i = 0; i < kRank; ++i) coordinates[i] = peel(index, axis.lengths[i]);
  coordinates[kRank] = index;
  Place<kRank> place = axis.origin;
  for (int i = 0; i <= kRank; ++i) place.offset += coordinates[i] * axis.strides[i];
  for (int i = 0; i < kRank; ++i)
    place.at[i] += (!kPlanar && axis.planes_innermost ? int{coordinates[i + 1]} : int{coordinates[i]}) * axis.steps[i];
  if (!exists) place.at[1] = kNowhere;
  return place;
}

// As unsigned, a negative number is huge, so one comparison checks both ends.
template <class T, int kRank>
__device__ inline bool is_in_image(const ImplicitFactor<T, kRank>& factor, const Place<kRank>& across,
                                   const Place<kRank>& deep) {
  bool inside = true;
  for (int d = 0; d < kRank; ++d) inside &= unsigned(across.at[d]) + deep.at[d] < factor.image_sizes[d];
  return inside;
}

// The threads are a grid over the panel. Each keeps its places across, and finds a few in depth for every step. So
// although a place takes two divisions, an element takes only three additions and two comparisons.
template <class T, int kRank, class Panel, int kThreads>
struct WindowMover {
  static constexpr bool kIsAsync = false;
  static constexpr int kThreadsDeep = 8, kThreadsAcross = kThreads / kThreadsDeep;
  static constexpr int kDeep = Panel::kDepth / kThreadsDeep, kAcross = Panel::kSize / kThreadsAcross;

  __device__ WindowMover(const ImplicitFactor<T, kRank>& side, Strip strip)
      : factor(side),
        my_across(side.along_depth ? threadIdx.x / kThreadsDeep : threadIdx.x % kThreadsAcross),
        my_depth(side.along_depth ? threadIdx.x % kThreadsDeep : threadIdx.x / kThreadsAcross),
        plane(side.data + strip.start),
        depth(strip.begin) {
    for (int i = 0; i < kAcross; ++i) {
      const unsigned index = strip.corner + my_across + i * kThreadsAcross;
      places[i] = place_on(factor.across, index, index < strip.extent);
    }
  }

  __device__ void start(Panel&, int depth_left) {
    // Counted from the latest plane, the same few depths keep coming back, which the simulator is quicker at.
    unsigned planes = depth;
    depth = peel(planes, factor.depth.period);
    plane += planes * factor.depth.strides[kRank];
#pragma unroll
    for (int j = 0; j < kDeep; ++j) {
      const int ahead = my_depth + j * kThreadsDeep;
      const Place<kRank> deep = place_on(factor.depth, depth + ahead, ahead < depth_left);
#pragma unroll
      for (int i = 0; i < kAcross; ++i) {
        held[j][i] = is_in_image(factor, places[i], deep) ? __ldg(plane + (places[i].offset + deep.offset)) : T{};
      }
    }
    depth += Panel::kDepth;
  }

  __device__ void finish(Panel& panel) const {
#pragma unroll
    for (int j = 0; j < kDeep; ++j) {
      for (int i = 0; i < kAcross; ++i)
        panel.at(my_across + i * kThreadsAcross, my_depth + j * kThreadsDeep) = held[j][i];
    }
  }

  const ImplicitFactor<T, kRank> factor;
  const int my_across, my_depth;
  const T* plane;
  unsigned depth;
  Place<kRank> places[kAcross];
  T held[kDeep][kAcross] = {};
};

template <class Work, class T, int kRank, class Sum>
__device__ inline void convolve(void* out, const ImplicitFactor<T, kRank>& a, const ImplicitFactor<T, kRank>& b,
                                const Product& p, const Epilogue<Sum>& e) {
  const Tile tile = find_tile(p);
  Work::compute(out, WindowMover<T, kRank, typename Work::LeftPanel, Work::kThreads>(a, left_of(tile, p)),
                WindowMover<T, kRank, typename Work::RightPanel, Work::kThreads>(b, right_of(tile, p)), p, e, tile);
}
