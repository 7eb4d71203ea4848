// Convolutions on tensor cores with channels last. The channels of a pixel are then neighbours in memory, so panels are
// filled 16 bytes at a time by cp.async, as a matmul's are. That is so much faster that planar tensors are transposed
// for it, as NVIDIA's library does.
#include "kernels/convolution.cuh"
#include "kernels/libraries/cudnn/convolutions.cuh"

// A thread takes the same chunk of a few lines. The lines are its places across if the panel runs along the depth, and
// its places in depth if not.
template <class T, class Panel, int kThreads>
struct ChunkMover {
  static constexpr bool kIsAsync = true;
  static constexpr int kInLine = Panel::kLength / Panel::kChunk, kLinesAtOnce = kThreads / kInLine;
  static constexpr int kMine = Panel::kLines / kLinesAtOnce;
  static constexpr int kAcross = Panel::kAlongDepth ? kMine : 1, kDeep = kMine / kAcross;

  __device__ ChunkMover(const ImplicitFactor<T>& side, Strip strip)
      : factor(side), data(side.data + strip.start), depth(strip.begin) {
    for (int i = 0; i < kAcross; ++i) {
      const unsigned index = strip.corner + (Panel::kAlongDepth ? line + i * kLinesAtOnce : position);
      places[i] = place_on<false>(factor.across, index, index < strip.extent);
    }
  }

  // The padding must be looked out for everywhere, so the edges of the matrix cost nothing more.
  __device__ bool is_inside() const { return true; }
  __device__ void start_inside(Panel& panel) { start(panel, Panel::kDepth); }

  __device__ void start(Panel& panel, int depth_left) {
#pragma unroll
    for (int j = 0; j < kDeep; ++j) {
      const int ahead = Panel::kAlongDepth ? position : line + j * kLinesAtOnce;
      const Place<2> deep = place_on<false>(factor.depth, depth + ahead, ahead < depth_left);
#pragma unroll
      for (int i = 0; i < kAcross; ++i) {
        copy_async(&panel.in_line(line + (i + j) * kLinesAtOnce, position), data + (places[i].offset + deep.offset),
                   is_in_image(factor, places[i], deep));
      }
    }
    depth += Panel::kDepth;
  }

  __device__ void finish(Panel&) {}

  const ImplicitFactor<T> factor;
  const T* const data;
  const int line = threadIdx.x / kInLine, position = threadIdx.x % kInLine * Panel::kChunk;
  unsigned depth;
  Place<2> places[kAcross];
};

constexpr MatmulTile kTile{128, 64, 8, 8};

template <class T, class LeftDirection, class RightDirection>
__global__ void __launch_bounds__(128, 3)
    tensor_convolution_channels_last(void* out, ImplicitFactor<T> a, ImplicitFactor<T> b, Product p,
                                     Epilogue<float> e) {
  using Work = FragmentTile<T, kTile.height, kTile.width, LeftDirection, RightDirection>;
  const Tile tile = find_tile(p);
  Work::compute(out, ChunkMover<T, typename Work::LeftPanel, Work::kThreads>(a, left_of(tile, p)),
                ChunkMover<T, typename Work::RightPanel, Work::kThreads>(b, right_of(tile, p)), p, e, tile);
}

#define WITH_DIRECTIONS(T, ...)                                                                                      \
  INSTANTIATE(tensor_convolution_channels_last<T, __VA_ARGS__>(void*, ImplicitFactor<T>, ImplicitFactor<T>, Product, \
                                                               Epilogue<float>))
#define THREE_PASSES(T) \
  WITH_DIRECTIONS(T, AlongDepth, AlongDepth) WITH_DIRECTIONS(T, AlongDepth, Across) WITH_DIRECTIONS(T, Across, Across)
THREE_PASSES(float)
FOR_DTYPES(NarrowFloats, THREE_PASSES)

constexpr int kTransposingWarps = 4;

/// A block transposes 32 x 32 of one matrix, through shared memory so that it reads and writes whole lines.
template <class Bits>
__global__ void convolution_transpose(void* to, const void* from, unsigned rows, unsigned columns, Divisor tiles_down,
                                      Divisor tiles_across) {
  __shared__ std::common_type_t<Bits, unsigned> tile[kWarp][kWarp + 1];
  unsigned matrix = blockIdx.x;
  const unsigned left = peel(matrix, tiles_across) * kWarp, top = peel(matrix, tiles_down) * kWarp;
  const unsigned start = matrix * rows * columns, x = threadIdx.x;
#pragma unroll
  for (unsigned step = 0; step < kWarp; step += kTransposingWarps) {
    const unsigned y = step + threadIdx.y;
    const bool inside = top + y < rows && left + x < columns;
    tile[y][x] = inside ? static_cast<const Bits*>(from)[start + (top + y) * columns + left + x] : 0;
  }
  __syncthreads();
#pragma unroll
  for (unsigned step = 0; step < kWarp; step += kTransposingWarps) {
    const unsigned y = step + threadIdx.y;
    if (left + y < columns && top + x < rows) static_cast<Bits*>(to)[start + (left + y) * rows + top + x] = tile[x][y];
  }
}

namespace cudnn {

ProductKernel channels_last_kernel(const ImplicitProduct<2>& product) {
  return {"channels_last", "tensor_convolution_channels_last",
          direction_of(product.left) + ", " + direction_of(product.right), product.cut_into(std::array{kTile})};
}

void transpose(void* to, const void* from, int bytes, unsigned matrices, unsigned rows, unsigned columns,
               cudaStream_t stream) {
  const Divisor down(divided_up(rows, kWarp)), across(divided_up(columns, kWarp));
  const auto kernel = bytes == 2   ? convolution_transpose<uint16_t>
                      : bytes == 4 ? convolution_transpose<uint32_t>
                                   : convolution_transpose<uint64_t>;
  launch(kernel, matrices * down.value * across.value, dim3(kWarp, kTransposingWarps), stream, to, from, rows, columns,
         down, across);
}

}  // namespace cudnn
