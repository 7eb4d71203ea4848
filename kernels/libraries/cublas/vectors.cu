// Level 1: routines on vectors. As in BLAS, a length or an increment that makes no sense is no error but an empty sum.
#include "kernels/libraries/cublas/blas.cuh"

// A reduction says what one element adds (`term`), how two parts join (`apply`) and what the whole means (`result`).
// A part that is all zeros adds nothing.
namespace blas {

template <class T>
struct Dot {
  using Part = Accumulator<T>;
  View<const T> x, y;
  __device__ Part term(unsigned i) const { return widen(x(i)) * widen(y(i)); }
  __device__ static Part apply(Part a, Part b) { return a + b; }
  __device__ static T result(Part sum) { return sum; }
};

template <class T>
struct Asum : Dot<T> {
  __device__ T term(unsigned i) const { return fabs(this->x(i)); }
};

/// The norm must not overflow where the squares would. Those of floats fit in a double; doubles need hypot.
template <class T>
struct Nrm2 {
  using Part = double;
  static constexpr bool kSquares = std::is_same_v<T, float>;
  View<const T> x;
  __device__ double term(unsigned i) const { return kSquares ? double{x(i)} * x(i) : x(i); }
  __device__ static double apply(double a, double b) { return kSquares ? a + b : hypot(a, b); }
  __device__ static T result(double whole) { return kSquares ? sqrt(whole) : whole; }
};

template <class T, bool kLargest>
struct Extreme {
  struct Part {
    T size;
    int position;  // From 1.
  };
  View<const T> x;
  __device__ Part term(unsigned i) const { return {fabs(x(i)), static_cast<int>(i + 1)}; }
  __device__ static Part apply(Part a, Part b) {
    if (a.position == 0 || b.position == 0) return a.position == 0 ? b : a;
    if (a.size == b.size) return a.position < b.position ? a : b;
    return (kLargest ? b.size > a.size : b.size < a.size) ? b : a;
  }
  __device__ static int result(Part best) { return best.position; }
};

}  // namespace blas

/// It computes nothing, so any bits arrive as they are.
template <class T>
__global__ void blas_copy(View<T> to, View<const T> from, unsigned n) {
  if (const unsigned i = thread_in_grid(); i < n) to(i) = from(i);
}

/// It multiplies even by 0, so a NaN stays one.
template <class T>
__global__ void blas_scale(View<T> x, Scalar<T> alpha, unsigned n) {
  if (const unsigned i = thread_in_grid(); i < n) x(i) *= alpha.get();
}

/// Only thread 0 gets the whole.
template <class Op>
__device__ typename Op::Part across_block(typename Op::Part part) {
  __shared__ typename Op::Part parts[kBlock];
  for (unsigned half = kBlock / 2; half > 0; half /= 2) {
    if (threadIdx.x >= half && threadIdx.x < 2 * half) parts[threadIdx.x] = part;
    __syncthreads();
    if (threadIdx.x < half) part = Op::apply(part, parts[threadIdx.x + half]);
  }
  return part;
}

template <class Op>
__global__ void blas_reduce(typename Op::Part* parts, Op op, unsigned n) {
  typename Op::Part part = {};
  for (unsigned i = thread_in_grid(); i < n; i += gridDim.x * kBlock) part = Op::apply(part, op.term(i));
  part = across_block<Op>(part);
  if (threadIdx.x == 0) parts[blockIdx.x] = part;
}

template <class Op, class Result>
__global__ void blas_reduce_finish(Result* result, const typename Op::Part* parts, unsigned count) {
  const auto whole = across_block<Op>(threadIdx.x < count ? parts[threadIdx.x] : typename Op::Part{});
  if (threadIdx.x == 0) *result = Op::result(whole);
}

namespace {

template <class Op, class Result>
void reduce(cublasHandle_t handle, const Op& op, int n, Result* result) {
  const cublasContext& context = context_of(handle);
  pointee("result", result);
  const bool to_host = context.pointer_mode == CUBLAS_POINTER_MODE_HOST;
  const unsigned blocks = n > 0 ? min(divided_up(n, 4 * kBlock), unsigned{kBlock}) : 0;
  const Scratch<typename Op::Part> parts(blocks, context.stream);
  const Scratch<Result> staged(to_host ? 1 : 0, context.stream);
  if (blocks > 0) launch(blas_reduce<Op>, blocks, kBlock, context.stream, parts.get(), op, n);
  launch(blas_reduce_finish<Op, Result>, 1, kBlock, context.stream, to_host ? staged.get() : result, parts.get(),
         blocks);
  if (to_host) fetch(result, staged.get(), 1, context.stream);
}

template <class Op, class T, class Result>
void measure(__WG_MEASURE(T, Result)) {
  Op op = {};
  op.x = {x, incx};
  reduce(handle, op, incx > 0 ? n : 0, result);
}

template <class T>
void dot(__WG_DOT(T)) {
  reduce(handle, blas::Dot<T>{vector_view(x, n, incx), vector_view(y, n, incy)}, n, result);
}

template <class T>
void axpy(__WG_AXPY(T)) {
  const cublasContext& context = context_of(handle);
  const View<T> out = vector_view(y, n, incy);
  add_scaled(context, {n}, out, scalar(context, "alpha", alpha), vector_view(x, n, incx), {T(1)}, out.read_only());
}

template <class T>
void scal(__WG_SCAL(T)) {
  const cublasContext& context = context_of(handle);
  if (n <= 0 || incx <= 0) return;
  launch(blas_scale<T>, divided_up(n, kBlock), kBlock, context.stream, {x, incx}, scalar(context, "alpha", alpha), n);
}

template <class T>
void copy(__WG_COPY(T)) {
  const cublasContext& context = context_of(handle);
  if (n <= 0) return;
  launch(blas_copy<T>, divided_up(n, kBlock), kBlock, context.stream, vector_view(y, n, incy), vector_view(x, n, incx),
         n);
}

}  // namespace

#define VECTOR_ROUTINES(S, s, T)                                                       \
  cublasStatus_t cublas##S##axpy(__WG_AXPY(T)) {                                       \
    return api([&] { axpy(handle, n, alpha, x, incx, y, incy); });                     \
  }                                                                                    \
  cublasStatus_t cublas##S##scal(__WG_SCAL(T)) {                                       \
    return api([&] { scal(handle, n, alpha, x, incx); });                              \
  }                                                                                    \
  cublasStatus_t cublas##S##copy(__WG_COPY(T)) {                                       \
    return api([&] { copy(handle, n, x, incx, y, incy); });                            \
  }                                                                                    \
  cublasStatus_t cublas##S##dot(__WG_DOT(T)) {                                         \
    return api([&] { dot(handle, n, x, incx, y, incy, result); });                     \
  }                                                                                    \
  cublasStatus_t cublas##S##nrm2(__WG_MEASURE(T, T)) {                                 \
    return api([&] { measure<blas::Nrm2<T>>(handle, n, x, incx, result); });           \
  }                                                                                    \
  cublasStatus_t cublas##S##asum(__WG_MEASURE(T, T)) {                                 \
    return api([&] { measure<blas::Asum<T>>(handle, n, x, incx, result); });           \
  }                                                                                    \
  cublasStatus_t cublasI##s##amax(__WG_MEASURE(T, int)) {                              \
    return api([&] { measure<blas::Extreme<T, true>>(handle, n, x, incx, result); });  \
  }                                                                                    \
  cublasStatus_t cublasI##s##amin(__WG_MEASURE(T, int)) {                              \
    return api([&] { measure<blas::Extreme<T, false>>(handle, n, x, incx, result); }); \
  }
VECTOR_ROUTINES(S, s, float)
VECTOR_ROUTINES(D, d, double)

cublasStatus_t cublasDotEx(__WG_DOT_EX) {
  return api([&] {
    if (x_type > CUDA_R_16F && x_type != CUDA_R_16BF) __cudaLibraryRefusal("cublasDotEx of 8-bit or complex numbers");
    require(y_type == x_type && result_type == x_type && compute == (x_type == CUDA_R_64F ? x_type : CUDA_R_32F),
            CUBLAS_STATUS_NOT_SUPPORTED, "the types of x, y and the result and the compute type do not go together");
    with_type(x_type, [&](auto zero) {
      using T = decltype(zero);
      dot(handle, n, static_cast<const T*>(x), incx, static_cast<const T*>(y), incy, static_cast<T*>(result));
    });
  });
}
