// gemv and geam, which read each element of a matrix once.
#include "kernels/libraries/cublas/blas.cuh"

/// y = alpha a x + beta y, with kLanes threads for each row: a warp if rows lie in memory, one if columns do.
template <class T, int kLanes>
__global__ void blas_gemv(View<T> y, Scalar<T> alpha, View<const T> a, View<const T> x, Scalar<T> beta, unsigned rows,
                          unsigned columns) {
  const unsigned row = row_in_grid();
  if (row >= rows) return;
  const T scale = alpha.get(), kept = beta.get();
  if (scale == 0 && kept == 1) return;  // As in BLAS, y is then not touched at all.
  T sum = 0;
  if (scale != 0) {
#pragma unroll 4
    for (unsigned column = threadIdx.x; column < columns; column += kLanes) sum += a(row, column) * x(column);
  }
  if constexpr (kLanes > 1) sum = across_warp<op::Sum>(sum);
  if (threadIdx.x == 0) y(row) = kept != 0 ? scale * sum + kept * y(row) : scale * sum;
}

namespace {

template <class T>
void gemv(__WG_GEMV(T)) {
  const cublasContext& context = context_of(handle);
  require_at_least("m", m, 0);
  require_at_least("n", n, 0);
  const bool plain = trans == CUBLAS_OP_N;
  const int rows = plain ? m : n, columns = plain ? n : m;
  const View<const T> matrix = matrix_view("lda", a, lda, trans, rows, columns);
  require(incx != 0 && incy != 0, CUBLAS_STATUS_INVALID_VALUE, "an increment is 0");
  if (m == 0 || n == 0) return;
  const dim3 block = plain ? dim3(1, 64) : dim3(kWarp, 4);
  launch(plain ? blas_gemv<T, 1> : blas_gemv<T, kWarp>, divided_up(rows, block.y), block, context.stream,
         vector_view(y, rows, incy), scalar(context, "alpha", alpha), matrix, vector_view(x, columns, incx),
         scalar(context, "beta", beta), rows, columns);
}

template <class T>
void geam(__WG_GEAM(T)) {
  const cublasContext& context = context_of(handle);
  require_at_least("m", m, 0);
  require_at_least("n", n, 0);
  const View<const T> left = matrix_view("lda", a, lda, transa, m, n);
  const View<const T> right = matrix_view("ldb", b, ldb, transb, m, n);
  const View<T> out = matrix_view("ldc", c, ldc, CUBLAS_OP_N, m, n);
  require((a != c || (transa == CUBLAS_OP_N && lda == ldc)) && (b != c || (transb == CUBLAS_OP_N && ldb == ldc)),
          CUBLAS_STATUS_INVALID_VALUE, "an input that is also C must not be transposed, and must have C's ldc");
  add_scaled(context, {m, n}, out, scalar(context, "alpha", alpha), left, scalar(context, "beta", beta), right);
}

}  // namespace

#define MATRIX_ROUTINES(S, T)                                                                     \
  cublasStatus_t cublas##S##gemv(__WG_GEMV(T)) {                                                  \
    return api([&] { gemv(handle, trans, m, n, alpha, a, lda, x, incx, beta, y, incy); });        \
  }                                                                                               \
  cublasStatus_t cublas##S##geam(__WG_GEAM(T)) {                                                  \
    return api([&] { geam(handle, transa, transb, m, n, alpha, a, lda, beta, b, ldb, c, ldc); }); \
  }
MATRIX_ROUTINES(S, float)
MATRIX_ROUTINES(D, double)
