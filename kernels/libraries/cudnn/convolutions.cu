// Checks and launches convolutions. Those of images run the tensor library's kernels; those of volumes are the same
// method with one more dimension, on one tile.
#include <list>
#include <utility>

#include "kernels/convolution.cuh"
#include "kernels/libraries/cudnn/convolutions.cuh"
#include "kernels/libraries/products.cuh"

template <class T, int kHeight, int kWidth, int kRows, int kColumns>
__global__ void __launch_bounds__(128, 3)
    tensor_convolution_3d(void* out, ImplicitFactor<T, 3> a, ImplicitFactor<T, 3> b, Product p, Epilogue<T> e) {
  convolve<RegisterTile<T, kHeight, kWidth, kRows, kColumns>>(out, a, b, p, e);
}

template <class T, int kHeight, int kWidth>
__global__ void __launch_bounds__(128, 3)
    tensor_convolution_3d_tensor_core(void* out, ImplicitFactor<T, 3> a, ImplicitFactor<T, 3> b, Product p,
                                      Epilogue<float> e) {
  convolve<FragmentTile<T, kHeight, kWidth, AlongDepth, AlongDepth>>(out, a, b, p, e);
}

constexpr MatmulTile kInRegisters = kConvolutionTiles[0], kOnTensorCores = kTensorCoreConvolutionTiles[1];

#define OF_VOLUMES(T, ...) \
  INSTANTIATE(__VA_ARGS__(void*, ImplicitFactor<T, 3>, ImplicitFactor<T, 3>, Product, Epilogue<Accumulator<T>>))
#define IN_REGISTERS(T)                                                                                     \
  OF_VOLUMES(T, tensor_convolution_3d<T, kInRegisters.height, kInRegisters.width, kInRegisters.thread_rows, \
                                      kInRegisters.thread_columns>)
#define ON_TENSOR_CORES(T) \
  OF_VOLUMES(T, tensor_convolution_3d_tensor_core<T, kOnTensorCores.height, kOnTensorCores.width>)
FOR_DTYPES(WideFloats, IN_REGISTERS)
FOR_DTYPES(NarrowFloats, ON_TENSOR_CORES)
ON_TENSOR_CORES(float)
FOR_DTYPES(Floats, ADD_SLICES)

/// Puts the dense gradient of one phase among the other pixels.
template <class Bits>
__global__ void convolution_place_phase(void* images, const void* phase, Layout<1> places) {
  const unsigned i = thread_in_grid();
  if (i < places.count) static_cast<Bits*>(images)[locate(places, i).of[0]] = static_cast<const Bits*>(phase)[i];
}

namespace cudnn {
namespace {

enum class Method { InRegisters, OnTensorCores, InChunks };

ProductKernel kernel_for(const ImplicitProduct<2>& product, int bytes, Method method) {
  if (method == Method::InChunks) return channels_last_kernel(product);
  return convolution_kernel(product, bytes, method == Method::OnTensorCores);
}

ProductKernel kernel_for(const ImplicitProduct<3>& product, int, Method method) {
  const bool on_tensor_cores = method == Method::OnTensorCores;
  const MatmulCut cut = product.cut_into(std::array{on_tensor_cores ? kOnTensorCores : kInRegisters});
  if (on_tensor_cores) return {"convolutions", "tensor_convolution_3d_tensor_core", block_shape(cut.tile), cut};
  return {"convolutions", "tensor_convolution_3d", block_and_thread_shape(cut.tile), cut};
}

/// Innermost first.
std::vector<int> order_in_memory(int dimensions, bool channels_last) {
  std::vector<int> order;
  for (int dim = dimensions - 1; dim >= 2; --dim) order.push_back(dim);
  order.insert(channels_last ? order.begin() : order.end(), 1);
  order.push_back(0);
  return order;
}

bool is_dense(const Tensor& x, bool channels_last) {
  int64_t stride = 1;
  for (const int dim : order_in_memory(x.sizes.size(), channels_last)) {
    if (x.sizes[dim] > 1 && x.strides[dim] != stride) return false;
    stride *= x.sizes[dim];
  }
  return true;
}

int64_t elements_in(const Tensor& x) {
  return std::accumulate(x.sizes.begin(), x.sizes.end(), int64_t{1}, std::multiplies());
}

template <int kRank>
class Launches {
 public:
  Launches(const Request& r, Method method, cudaStream_t stream)
      : request_(r),
        convolution_{images_of(r.x),
                     images_of(r.w),
                     images_of(r.y),
                     {},
                     r.x.sizes[1] / r.w.sizes[1],
                     method == Method::InChunks},
        bytes_(size_of(r.x.type)),
        method_(method),
        stream_(stream) {
    for (int d = 0; d < kRank; ++d) convolution_.slides[d] = {r.strides[d], r.paddings_before[d], r.dilations[d]};
  }

  void run() const {
    if (request_.pass == Pass::Forward) return multiply(convolution_.for_results(), request_.y.data);
    if (request_.pass == Pass::BackwardFilter) return multiply(convolution_.for_filters(), request_.w.data);
    const std::vector<Phase<kRank>> phases = convolution_.for_images();
    const Tensor& dx = request_.x;
    int64_t covered = 0;
    for (const Phase<kRank>& phase : phases) covered += dx.sizes[0] * dx.sizes[1] * pixels_in<kRank>(phase.pixels);
    if (covered < elements_in(dx)) {
      check(cudaMemsetAsync(dx.data, 0, elements_in(dx) * bytes_, stream_));
    } else if (phases.size() == 1) {
      return multiply(phases[0].product, dx.data);
    }
    for (const Phase<kRank>& phase : phases) multiply_and_place(phase);
  }

 private:
  static Images<kRank> images_of(const Tensor& x) {
    Images<kRank> images{x.data, {}, {}};
    std::copy(x.sizes.begin(), x.sizes.end(), images.sizes.begin());
    std::copy(x.strides.begin(), x.strides.end(), images.strides.begin());
    return images;
  }

  template <class Sum>
  void multiply_in(const ImplicitProduct<kRank>& product, void* out) const {
    const ProductKernel kernel = kernel_for(product, bytes_, method_);
    Epilogue<Sum> epilogue{static_cast<unsigned>(product.row_stride)};
    epilogue.quads = product.sizes.columns % 4 == 0 && reinterpret_cast<size_t>(out) % (4 * bytes_) == 0;
    launch_product(kernel, request_.x.type, product.template plan<Sum>(kernel.cut), out, product.left, product.right,
                   epilogue, stream_);
  }

  void multiply(const ImplicitProduct<kRank>& product, void* out) const {
    bytes_ == sizeof(double) ? multiply_in<double>(product, out) : multiply_in<float>(product, out);
  }

  void multiply_and_place(const Phase<kRank>& phase) const {
    Tensor pixels = request_.x;
    for (int d = 0; d < kRank; ++d) {
      pixels.data = static_cast<char*>(pixels.data) + phase.pixels[d].first * pixels.strides[2 + d] * bytes_;
      pixels.sizes[2 + d] = phase.pixels[d].count;
      pixels.strides[2 + d] *= phase.pixels[d].step;
    }
    Layout<1> places{};
    places.count = elements_in(pixels);
    places.outer_stride[0] = pixels.strides[0];
    for (const int dim : order_in_memory(kRank + 2, convolution_.channels_last)) {
      if (dim == 0) break;
      places.inner_length[places.inner_rank] = Divisor(pixels.sizes[dim]);
      places.inner_stride[places.inner_rank++][0] = pixels.strides[dim];
    }
    const Scratch<char> dense(size_t{places.count} * bytes_, stream_);
    multiply(phase.product, dense.get());
    const auto place = bytes_ == 2   ? convolution_place_phase<uint16_t>
                       : bytes_ == 4 ? convolution_place_phase<uint32_t>
                                     : convolution_place_phase<uint64_t>;
    launch(place, divided_up(places.count, kBlock), kBlock, stream_, pixels.data, dense.get(), places);
  }

  const Request& request_;
  Convolution<kRank> convolution_;
  int bytes_;
  Method method_;
  cudaStream_t stream_;
};

/// Whether the channels come in chunks of 16 bytes, and are enough to fill half a tile.
bool suits_chunks(const Request& r) {
  constexpr int64_t kFewest = 32;
  const int64_t channels = r.w.sizes[1], filters = r.w.sizes[0] / (r.x.sizes[1] / channels);
  const auto is_aligned = [](const Tensor& x) { return reinterpret_cast<size_t>(x.data) % kChunkBytes == 0; };
  return r.strides.size() == 2 && std::min(channels, filters) >= kFewest &&
         (channels | filters) * size_of(r.x.type) % kChunkBytes == 0 && is_aligned(r.x) && is_aligned(r.w) &&
         is_aligned(r.y);
}

/// Copies a tensor into the other layout, or back from it.
void transpose_to(bool channels_last, void* to, const Tensor& from, cudaStream_t stream) {
  const int64_t count = from.sizes[0], channels = from.sizes[1], pixels = elements_in(from) / count / channels;
  transpose(to, from.data, size_of(from.type), count, channels_last ? channels : pixels,
            channels_last ? pixels : channels, stream);
}

/// Each method has one layout. Tensors in the other are copied, and such a result is copied back.
void convolve_by(Method method, const Request& given, cudaStream_t stream) {
  const bool channels_last = method == Method::InChunks;
  Request r = given;
  std::list<Scratch<char>> copies;
  for (Tensor* x : {&r.x, &r.w, &r.y}) {
    if (is_dense(*x, channels_last)) continue;
    void* const copy = copies.emplace_back(elements_in(*x) * size_of(x->type), stream).get();
    if (x != &r.result()) transpose_to(channels_last, copy, *x, stream);
    x->data = copy;
    int64_t stride = 1;
    for (const int dim : order_in_memory(x->sizes.size(), channels_last))
      x->strides[dim] = std::exchange(stride, stride * x->sizes[dim]);
  }
  r.strides.size() == 2 ? Launches<2>(r, method, stream).run() : Launches<3>(r, method, stream).run();
  if (r.result().data != given.result().data) transpose_to(!channels_last, given.result().data, r.result(), stream);
}

}  // namespace

void check_request(const Request& r) {
  const size_t rank = r.strides.size();
  refuse_unless(rank == 2 || rank == 3, "a convolution of cuDNN in " + std::to_string(rank) + " dimensions");
  for (const Numbers* numbers : {&r.paddings_before, &r.paddings_after, &r.dilations})
    require(numbers->size() == rank, kBadParameter, "the strides, paddings and dilations differ in their dimensions");
  for (const Tensor* x : {&r.x, &r.w, &r.y}) {
    require(x->sizes.size() == rank + 2 && x->strides.size() == rank + 2, kBadParameter, "a tensor has ",
            x->sizes.size(), " dimensions, and the convolution needs ", rank + 2);
    refuse_unless(x->type == r.x.type, "a convolution of cuDNN whose tensors differ in type");
    double last = 0;
    for (size_t dim = 0; dim < rank + 2; ++dim) {
      require(x->sizes[dim] > 0 && x->strides[dim] >= 0, kBadParameter, "a size is below 1, or a stride below 0");
      last += (x->sizes[dim] - 1.0) * x->strides[dim];
    }
    refuse_unless(last < INT_MAX, "a convolution of cuDNN with a tensor of 2^31 elements");
    refuse_unless(is_dense(*x, false) || is_dense(*x, true), "a convolution of cuDNN with a tensor that is not dense");
  }
  require(r.x.sizes[0] == r.y.sizes[0] && r.w.sizes[0] == r.y.sizes[1] && r.x.sizes[1] % r.w.sizes[1] == 0 &&
              r.w.sizes[0] % (r.x.sizes[1] / r.w.sizes[1]) == 0,
          kBadParameter, "the counts and channels of x, w and y do not fit");
  for (size_t d = 0; d < rank; ++d) {
    require(r.strides[d] > 0 && r.dilations[d] > 0, kBadParameter, "a stride or a dilation is below 1");
    const int64_t room =
        r.x.sizes[2 + d] + r.paddings_before[d] + r.paddings_after[d] - (r.w.sizes[2 + d] - 1) * r.dilations[d];
    require(room > 0 && r.y.sizes[2 + d] == (room - 1) / r.strides[d] + 1, kBadParameter, "the size ", r.y.sizes[2 + d],
            " of y does not follow from those of x and w");
  }
}

void convolve(const Request& request, bool on_tensor_cores, cudaStream_t stream) {
  if (!on_tensor_cores) return convolve_by(Method::InRegisters, request, stream);
  convolve_by(suits_chunks(request) ? Method::InChunks : Method::OnTensorCores, request, stream);
}

}  // namespace cudnn
