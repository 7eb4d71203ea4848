// Plans and launches a product, with the tensor library's kernels and its choice of tiles. That is one launch, or two
// under split-K, unless those kernels cannot take a factor or the result as it is.
#include <optional>

#include "kernels/libraries/cublas/any_type.cuh"
#include "kernels/libraries/products.cuh"

namespace blas {
namespace {

/// The kernels store by rows. A result that is stored by columns is, read that way, B' A'.
Gemm stored_by_rows(Gemm g) {
  if (g.result.d.row_step != 1) return g;
  std::swap(g.extent.rows, g.extent.columns);
  std::swap(g.a, g.b);
  Result& r = g.result;
  for (Matrix* x : {&g.a, &g.b, &r.c, &r.d, &r.bias, &r.before_activation, &r.gelu_input}) *x = x->transposed();
  return g;
}

Matrix dense(const void* data, cudaDataType type, Extent extent) {
  return {data, type, extent.columns, 1, 1LL * extent.rows * extent.columns};
}

/// The kernels of products find an element by an offset of 32 bits.
bool has_short_offsets(const Matrix& x, Extent extent) {
  const long long between = extent.matrices > 1 ? x.batch_step : 0;
  if (x.is_listed || between < 0 || std::max({between, x.row_step, x.column_step}) > INT_MAX) return false;
  const auto last = [](int count, long long step) { return (count - 1ULL) * step; };
  return last(extent.rows, x.row_step) + last(extent.columns, x.column_step) + last(extent.matrices, between) <=
         INT_MAX;
}

/// Whether the rows of `x` are dense, and can be moved in aligned pieces of `piece` elements.
bool has_rows_in_pieces(const Matrix& x, Extent extent, int piece) {
  return x.column_step == 1 && reinterpret_cast<size_t>(x.data) % (piece * size_of(x.type)) == 0 &&
         (extent.columns | (extent.rows > 1 ? x.row_step : 0) | (extent.matrices > 1 ? x.batch_step : 0)) % piece == 0;
}

/// One side of a product, with a column for each step of the depth. It is copied only if it must be.
class Side {
 public:
  Side(const Matrix& given, Extent extent, cudaDataType type, cudaStream_t stream) : matrix(given) {
    if (given.type == type && has_short_offsets(given, extent)) return;
    require_small(extent.count());
    const bool along_depth = given.column_step == 1;
    if (!along_depth) std::swap(extent.rows, extent.columns);
    const Matrix copy = dense(copy_.emplace(extent.count() * size_of(type), stream).get(), type, extent);
    launch(type == CUDA_R_64F ? blas_convert<double> : blas_convert<float>, divided_up(extent.count(), kBlock), kBlock,
           stream, copy, along_depth ? given : given.transposed(), ElementGrid(extent));
    matrix = along_depth ? copy : copy.transposed();
  }

  Matrix matrix;

 private:
  std::optional<Scratch<char>> copy_;
};

cudaDataType factor_type(const Gemm& g) {
  return g.rounding == Rounding::Half ? CUDA_R_16F : g.rounding == Rounding::Bfloat16 ? CUDA_R_16BF : g.a.type;
}

/// The kernel for a product, and what it is told of the sides.
struct Choice {
  Choice(const Gemm& g, const Matrix& left, const Matrix& right, const Matrix& out)
      : sizes{g.extent.matrices, g.extent.rows, g.extent.columns, g.depth},
        batch{BatchAxis{g.extent.matrices, left.batch_step, right.batch_step, out.batch_step}, BatchAxis{}},
        bytes(size_of(factor_type(g))),
        factors(sizes, batch, bytes, {left.data, left.row_step, left.column_step},
                {right.data, right.row_step, right.column_step}),
        kernel(bytes == 2 || g.rounding == Rounding::Tf32
                   ? tensor_core_matmul(sizes, factors, g.may_split_depth)
                   : register_tiled_matmul(sizes, bytes, kRegisterTiles[0], g.may_split_depth)) {}

  MatmulSizes sizes;
  Batch batch;
  int bytes;
  Factors factors;
  ProductKernel kernel;
};

/// The epilogue that gives this result within the product's own kernel, if one can.
template <class Sum>
std::optional<Epilogue<Sum>> fused_epilogue(const Result& r, Extent extent) {
  const auto is_like_d = [&](const Matrix& x) {
    return x.type == r.d.type && !x.is_listed && x.row_step == r.d.row_step && x.column_step == r.d.column_step &&
           (extent.matrices == 1 || x.batch_step == r.d.batch_step);
  };
  const Matrix c = r.beta.is_known_as(0) ? r.d : r.c;
  const Matrix before = r.before_activation.data ? r.before_activation : r.d;
  const bool takes_bias = r.bias.type == r.d.type && (extent.matrices == 1 || r.bias.batch_step == 0);
  const bool takes_coefficients = size_of(r.alpha.on_device.type) == sizeof(Sum) || !r.alpha.on_device.data;
  if (!has_short_offsets(r.d, extent) || !is_like_d(c) || !is_like_d(before)) return std::nullopt;
  if ((r.bias.data && !takes_bias) || !takes_coefficients || r.gelu_input.data) return std::nullopt;

  const auto has_quads = [&](const Matrix& x) { return has_rows_in_pieces(x, extent, 4); };
  Epilogue<Sum> e{static_cast<unsigned>(r.d.row_step)};
  e.keeps_sums = size_of(r.d.type) == sizeof(Sum);
  e.bias_by_row = r.bias.column_step == 0;
  e.quads = has_quads(r.d) && has_quads(c) && has_quads(before) && (e.bias_by_row || has_quads(r.bias));
  e.activation = r.activation;
  e.alpha = r.alpha.value;
  e.beta = r.beta.value;
  e.alpha_on_device = static_cast<const Sum*>(r.alpha.on_device.data);
  e.beta_on_device = static_cast<const Sum*>(r.beta.on_device.data);
  e.addend = c.data;
  e.bias = r.bias.data;
  e.before_activation = const_cast<void*>(r.before_activation.data);
  return e;
}

template <class Sum>
void launch_gemm(const Gemm& g, const Matrix& out, const Epilogue<Sum>& epilogue) {
  const Side left(g.a, {g.extent.rows, g.depth, g.extent.matrices}, factor_type(g), g.stream);
  const Side right(g.b.transposed(), {g.extent.columns, g.depth, g.extent.matrices}, factor_type(g), g.stream);
  const Choice choice(g, left.matrix, right.matrix, out);
  const MatmulCut& cut = choice.kernel.cut;
  launch_product(choice.kernel, factor_type(g), MatmulPlan<Sum>(cut.tile, choice.sizes, choice.batch, cut.depth_each),
                 const_cast<void*>(out.data), choice.factors.left, choice.factors.right, epilogue, g.stream);
}

template <class Sum>
void multiply_in(const Gemm& g) {
  const Result& r = g.result;
  const bool has_product = g.depth > 0 && !r.alpha.is_known_as(0);
  const std::optional<Epilogue<Sum>> fused = fused_epilogue<Sum>(r, g.extent);
  if (has_product && fused) return launch_gemm(g, r.d, *fused);
  const bool keeps_d = r.beta.is_known_as(1) && r.c.data == r.d.data && r.activation == Activate::None &&
                       !r.bias.data && !r.gelu_input.data;
  if (!has_product && keeps_d) return;  // As in BLAS, it is then not touched at all.

  const Scratch<Sum> sums(has_product ? g.extent.count() : 0, g.stream);
  if (has_product) {
    Result plain;
    plain.alpha.value = 1;
    plain.d = dense(sums.get(), sizeof(Sum) == 8 ? CUDA_R_64F : CUDA_R_32F, g.extent);
    launch_gemm(g, plain.d, *fused_epilogue<Sum>(plain, g.extent));
  }
  launch(blas_epilogue<Sum>, divided_up(g.extent.count(), kBlock), kBlock, g.stream, r, sums.get(),
         ElementGrid(g.extent));
}

}  // namespace

cudaDataType checked_scale_type(cublasComputeType_t compute, cudaDataType a, cudaDataType b, cudaDataType c) {
  const int code = compute;
  if (code > CUBLAS_COMPUTE_32F_FAST_TF32) __cudaLibraryRefusal("a GEMM that emulates its compute type");
  require(code >= CUBLAS_COMPUTE_16F, CUBLAS_STATUS_INVALID_VALUE, code, " is not a cublasComputeType_t");
  if (a > CUDA_R_16F && a != CUDA_R_16BF) __cudaLibraryRefusal("a GEMM of 8-bit or complex numbers");
  if (compute == CUBLAS_COMPUTE_16F || compute == CUBLAS_COMPUTE_16F_PEDANTIC) {
    if (a == CUDA_R_16F && b == a && c == a) return CUDA_R_16F;
  } else if (compute == CUBLAS_COMPUTE_64F || compute == CUBLAS_COMPUTE_64F_PEDANTIC) {
    if (a == CUDA_R_64F && b == a && c == a) return CUDA_R_64F;
  } else if (compute != CUBLAS_COMPUTE_32I && compute != CUBLAS_COMPUTE_32I_PEDANTIC) {
    if (a != CUDA_R_64F && b == a && (c == a || c == CUDA_R_32F)) return CUDA_R_32F;
  }
  throw Failure{CUBLAS_STATUS_NOT_SUPPORTED, "the types of A, B and C and the compute type do not go together"};
}

Rounding rounding_for(cublasComputeType_t compute, cudaDataType factors) {
  const auto since = [](int major, Rounding rounding) {
    return device_attribute(cudaDevAttrComputeCapabilityMajor) >= major ? rounding : Rounding::None;
  };
  if (factors != CUDA_R_32F) return Rounding::None;
  if (compute == CUBLAS_COMPUTE_32F_FAST_16F) return since(7, Rounding::Half);
  if (compute == CUBLAS_COMPUTE_32F_FAST_16BF) return since(8, Rounding::Bfloat16);
  return compute == CUBLAS_COMPUTE_32F_FAST_TF32 ? since(8, Rounding::Tf32) : Rounding::None;
}

Coefficient coefficient(const char* name, const void* pointer, cudaDataType type, bool is_on_device) {
  return with_type(type, [&](auto zero) {
    const auto found = scalar(is_on_device, name, static_cast<const decltype(zero)*>(pointer));
    return Coefficient{Accumulator<decltype(zero)>(found.value), {found.on_device, type}};
  });
}

void multiply(const Gemm& gemm) {
  require_small(1LL * gemm.extent.rows * gemm.extent.columns);
  require_small(gemm.extent.count());
  if (gemm.extent.count() == 0) return;
  (gemm.a.type == CUDA_R_64F ? multiply_in<double> : multiply_in<float>)(stored_by_rows(gemm));
}

float waves_of(const Gemm& gemm) {
  if (gemm.extent.count() == 0 || gemm.depth == 0) return 0;
  const Gemm g = stored_by_rows(gemm);
  const Choice choice(g, g.a, g.b.transposed(), g.result.d);
  const MatmulCut& cut = choice.kernel.cut;
  int resident = 0;
  check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, stub_of(choice.kernel, factor_type(g)),
                                                      cut.tile.threads(), 0));
  const float blocks = cut.tile.count_in(choice.sizes) * pieces_in(gemm.depth, cut.depth_each);
  return blocks / (resident * device_attribute(cudaDevAttrMultiProcessorCount));
}

void sum_rows(const Matrix& sums, const Matrix& x, Extent extent, cudaStream_t stream) {
  const unsigned down = divided_up(extent.rows, kWarp);
  if (down == 0 || extent.matrices == 0) return;
  launch(x.type == CUDA_R_64F ? blas_sum_rows<double> : blas_sum_rows<float>, down * extent.matrices,
         dim3(kWarp, kWarp), stream, sums, x, extent.rows, extent.columns, Divisor(down));
}

}  // namespace blas
