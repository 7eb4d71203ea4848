// A convolution and its two gradients are one kernel. They differ in what its rows, columns and depth run over:
//
//                  rows       columns              depth
//   the result     filters    windows of an image  channels and taps
//   the images'    channels   pixels of an image   filters and taps
//   the filters'   filters    channels and taps    windows of all images
//
// With channels last, the first two have rows and columns swapped, and the rows run over all images. Groups are a batch
// of such products. The tensor library and cuDNN both plan here.
#pragma once

#include <numeric>
#include <vector>

#include "kernels/matmul_plan.h"

namespace warpglass::kernels {

/// Images or filters: a count, channels, and kRank dimensions of pixels, of which x is the last.
template <int kRank>
struct Images {
  const void* data;
  std::array<std::int64_t, kRank + 2> sizes, strides;
};

/// How the filters slide along one dimension.
struct Slide {
  std::int64_t stride = 1, padding = 0, dilation = 1;
};

/// Evenly spaced pixels along one dimension.
struct Sweep {
  std::int64_t count = 1, first = 0, step = 1;
};

template <int kRank>
using Sweeps = std::array<Sweep, kRank>;

template <int kRank>
std::int64_t pixels_in(const Sweeps<kRank>& sweeps) {
  std::int64_t count = 1;
  for (const Sweep& sweep : sweeps) count *= sweep.count;
  return count;
}

/// One product of two sides that are never stored. Its result is dense, in the convolution's order of dimensions.
template <int kRank>
struct ImplicitProduct {
  MatmulSizes sizes;
  Batch batch;
  ImplicitFactor<void, kRank> left, right;
  std::int64_t row_stride;
  std::int64_t slice_unit = 16, slice_blocks = kEnoughBlocks;  ///< For `slice_depth`.

  template <class Tiles>
  [[nodiscard]] MatmulCut cut_into(const Tiles& tiles) const {
    const MatmulTile tile = cheapest_tile(sizes, tiles, tiles[0]);
    return {tile, slice_depth(tile.count_in(sizes), sizes.depth, slice_unit, slice_blocks)};
  }

  template <class Sum>
  [[nodiscard]] MatmulPlan<Sum> plan(const MatmulCut& cut) const {
    return {cut.tile, sizes, batch, cut.depth_each, false};
  }
};

inline ProductKernel convolution_kernel(const ImplicitProduct<2>& product, std::size_t element_bytes,
                                        bool on_tensor_cores) {
  if (on_tensor_cores) {
    const MatmulCut cut = product.cut_into(kTensorCoreConvolutionTiles);
    return {"convolution", "tensor_convolution_tensor_core", block_shape(cut.tile), cut};
  }
  const MatmulCut cut = element_bytes == sizeof(float) ? product.cut_into(kConvolutionTiles)
                                                       : product.cut_into(std::array{kConvolutionTiles[0]});
  return {"convolution", "tensor_convolution", block_and_thread_shape(cut.tile), cut};
}

/// With a stride, a pixel meets only some of the taps. The pixels that meet the same ones make a convolution of their
/// own, so no product with a zero is wasted on the others.
template <int kRank>
struct Phase {
  Sweeps<kRank> pixels;
  ImplicitProduct<kRank> product;  ///< Gives the gradient of those pixels alone.
};

/// Of the three arrays, a product reads two, and takes only the sizes of the one that it gives. None is empty.
template <int kRank>
struct Convolution {
  Images<kRank> images, filters, results;
  std::array<Slide, kRank> slides;
  std::int64_t groups = 1;
  bool channels_last = false;

  [[nodiscard]] ImplicitProduct<kRank> for_results() const {
    return filtering(images, 0, windows(), taps(), all_of(filters));
  }

  /// A pixel that is in no phase meets no tap.
  [[nodiscard]] std::vector<Phase<kRank>> for_images() const {
    std::array<std::vector<PhaseAlong>, kRank> along;
    std::size_t count = 1;
    for (int d = 0; d < kRank; ++d) count *= (along[d] = phases_along(d)).size();
    std::vector<Phase<kRank>> phases;
    for (std::size_t index = 0; index < count; ++index) {
      Sweeps<kRank> pixels, in_results, reach, in_filters;
      std::size_t rest = index;
      for (int d = kRank; d-- > 0; rest /= along[d].size()) {
        const PhaseAlong& phase = along[d][rest % along[d].size()];
        pixels[d] = phase.pixels;
        in_results[d] = phase.in_results;
        reach[d] = phase.reach;
        in_filters[d] = phase.in_filters;
      }
      phases.push_back({pixels, filtering(results, 1, in_results, reach, in_filters)});
    }
    return phases;
  }

  [[nodiscard]] ImplicitProduct<kRank> for_filters() const {
    const std::int64_t rows = per_group(0), channels = per_group(1), columns = channels * pixels_in<kRank>(taps());
    const std::int64_t area = pixels_in<kRank>(windows());
    // The result is small and the depth is huge, so it is cut into enough slices to fill every SM several times. Small
    // images are not cut through.
    constexpr std::int64_t kLargestWhole = 1024;
    return {{groups, rows, columns, results.sizes[0] * area},
            {{{groups, rows * results.strides[1], channels * images.strides[1], rows * columns}, {}}},
            side(results, axis(results, 1, {}), axis(results, 0, all_of(results)), !channels_last),
            side(images, channels_axis(images, 1, channels, taps()), axis(images, 0, windows()), !channels_last),
            columns,
            std::min(area, kLargestWhole),
            4 * kEnoughBlocks};
  }

 private:
  struct PhaseAlong {
    Sweep pixels;
    Sweep in_results;  ///< Where each pixel meets its first tap...
    Sweep reach;       ///< ...and how far from there it meets the others.
    Sweep in_filters;
  };

  [[nodiscard]] std::vector<PhaseAlong> phases_along(int d) const {
    const auto [stride, padding, dilation] = slides[d];
    const std::int64_t size = images.sizes[2 + d], tap_count = filters.sizes[2 + d];
    const std::int64_t common = std::gcd(stride, dilation), period = stride / common;
    std::vector<PhaseAlong> phases;
    for (std::int64_t tap = 0; tap < std::min(period, tap_count); ++tap) {
      const std::int64_t shift = tap * dilation - padding, first = (shift % stride + stride) % stride;
      const std::int64_t pixels = pieces_in(size - first, stride), met = pieces_in(tap_count - tap, period);
      if (first >= size) continue;
      phases.push_back({{pixels, first, stride},
                        {pixels, (first - shift) / stride},
                        {met, 0, -dilation / common},
                        {met, tap, period}});
    }
    return phases;
  }

  /// How many filters (0) or channels (1) a group has.
  [[nodiscard]] std::int64_t per_group(int dim) const { return filters.sizes[dim] / (dim == 0 ? groups : 1); }

  [[nodiscard]] Sweeps<kRank> windows() const {
    Sweeps<kRank> sweeps;
    for (int d = 0; d < kRank; ++d) sweeps[d] = {results.sizes[2 + d], -slides[d].padding, slides[d].stride};
    return sweeps;
  }

  [[nodiscard]] Sweeps<kRank> taps() const {
    Sweeps<kRank> sweeps;
    for (int d = 0; d < kRank; ++d) sweeps[d] = {filters.sizes[2 + d], 0, slides[d].dilation};
    return sweeps;
  }

  static Sweeps<kRank> all_of(const Images<kRank>& x) {
    Sweeps<kRank> sweeps;
    for (int d = 0; d < kRank; ++d) sweeps[d].count = x.sizes[2 + d];
    return sweeps;
  }

  /// Over these pixels of the planes along `dim`. If `inner_planes` is not 0, so many planes are innermost.
  static Axis<kRank> axis(const Images<kRank>& x, int dim, const Sweeps<kRank>& sweeps, std::int64_t inner_planes = 0) {
    const auto divisor = [](std::int64_t value) { return Divisor(static_cast<unsigned>(value)); };
    Axis<kRank> made{};
    const int first = made.planes_innermost = inner_planes > 0 ? 1 : 0;
    if (inner_planes > 0) made.lengths[0] = divisor(inner_planes);
    made.period = divisor(std::max<std::int64_t>(inner_planes, 1) * pixels_in<kRank>(sweeps));
    made.strides[inner_planes > 0 ? 0 : kRank] = static_cast<int>(x.strides[dim]);
    for (int i = 0; i < kRank; ++i) {
      const Sweep& sweep = sweeps[kRank - 1 - i];
      const std::int64_t stride = x.strides[kRank + 1 - i];
      if (first + i < kRank) made.lengths[first + i] = divisor(sweep.count);
      made.strides[first + i] = static_cast<int>(sweep.step * stride);
      made.steps[i] = static_cast<int>(sweep.step);
      made.origin.at[i] = static_cast<int>(sweep.first);
      made.origin.offset += static_cast<int>(sweep.first * stride);
    }
    return made;
  }

  /// Over channels and taps, in the order of memory.
  [[nodiscard]] Axis<kRank> channels_axis(const Images<kRank>& x, int dim, std::int64_t channels,
                                          const Sweeps<kRank>& sweeps) const {
    return axis(x, dim, sweeps, channels_last ? channels : 0);
  }

  static ImplicitFactor<void, kRank> side(const Images<kRank>& x, const Axis<kRank>& across, const Axis<kRank>& depth,
                                          bool along_depth) {
    ImplicitFactor<void, kRank> made{x.data, across, depth, {}, along_depth};
    for (int i = 0; i < kRank; ++i) made.image_sizes[i] = static_cast<unsigned>(x.sizes[kRank + 1 - i]);
    return made;
  }

  /// Each of `pixels` takes what is within `reach` of it in `source`, times the taps `in_filters`. The filters have the
  /// product's channels in dimension `across`.
  [[nodiscard]] ImplicitProduct<kRank> filtering(const Images<kRank>& source, int across, const Sweeps<kRank>& pixels,
                                                 const Sweeps<kRank>& reach, const Sweeps<kRank>& in_filters) const {
    const std::int64_t made = per_group(across), taken = per_group(1 - across), count = source.sizes[0];
    const std::int64_t area = pixels_in<kRank>(pixels), depth = taken * pixels_in<kRank>(reach);
    const auto weights = side(filters, axis(filters, across, {}), channels_axis(filters, 1 - across, taken, in_filters),
                              !channels_last || across == 0);
    const auto gathered = side(source, axis(source, 0, pixels), channels_axis(source, 1, taken, reach), channels_last);
    const std::int64_t next_weights = per_group(0) * filters.strides[0], next_source = taken * source.strides[1];
    if (channels_last) {
      return {{groups, count * area, made, depth},
              {{{groups, next_source, next_weights, made}, {}}},
              gathered,
              weights,
              groups * made};
    }
    return {{groups * count, made, area, depth},
            {{{groups, next_weights, next_source, made * area}, {count, 0, source.strides[0], groups * made * area}}},
            weights,
            gathered,
            area};
  }
};

}  // namespace warpglass::kernels
