// trsm, and the batched LU and QR. This file checks their arguments, and factorisations.cuh does the work.
#include <algorithm>

#include "kernels/libraries/cublas/factorisations.cuh"

namespace {

void require_extent(Extent extent) {
  require_at_least("a size or the batch count", std::min({extent.rows, extent.columns, extent.matrices}), 0);
  require_small(1LL * extent.matrices * std::max(extent.rows, extent.columns));
}

template <class T>
void trsm(__WG_TRSM(T), const T* const* a_list = nullptr, T* const* b_list = nullptr, int batch = 1) {
  const cublasContext& context = context_of(handle);
  require_extent({m, n, batch});
  require(unsigned{side} <= 1 && unsigned{fill} <= 1 && unsigned{diagonal} <= 1, CUBLAS_STATUS_INVALID_VALUE,
          "there is no such side, triangle or diagonal");
  const int size = side == CUBLAS_SIDE_LEFT ? m : n;
  const Triangle<T> triangle{{matrix_view("lda", a, lda, trans, size, size), a_list},
                             (fill == CUBLAS_FILL_MODE_LOWER) == (trans == CUBLAS_OP_N),
                             diagonal == CUBLAS_DIAG_UNIT};
  const Matrices<T> x{matrix_view("ldb", b, ldb, CUBLAS_OP_N, m, n), b_list};
  const Scalar<T> scale = scalar(context, "alpha", alpha);
  if (side == CUBLAS_SIDE_LEFT) return solve_triangle(triangle, x, {m, n, batch}, context.stream, scale);
  solve_triangle(triangle.transposed(), x.transposed(), {n, m, batch}, context.stream, scale);
}

template <class T>
void getrf(__WG_GETRF_BATCHED(T)) {
  const cublasContext& context = context_of(handle);
  require_extent({n, n, batch});
  factorise_lu<T>({matrix_view<T>("lda", nullptr, lda, CUBLAS_OP_N, n, n), a}, pivots, infos, {n, n, batch},
                  context.stream);
}

template <class T>
void getrs(__WG_GETRS_BATCHED(T)) {
  const cublasContext& context = context_of(handle);
  require_extent({n, columns, batch});
  matrix_view<const T>("lda", nullptr, lda, trans, n, n);  // For its checks.
  solve_lu<T>({{nullptr, 1, lda}, a}, pivots, trans != CUBLAS_OP_N,
              {matrix_view<T>("ldb", nullptr, ldb, CUBLAS_OP_N, n, columns), b}, {n, columns, batch}, context.stream);
  pointee("info", info) = 0;
}

template <class T>
void geqrf(__WG_GEQRF_BATCHED(T)) {
  const cublasContext& context = context_of(handle);
  require_extent({m, n, batch});
  factorise_qr<T>({matrix_view<T>("lda", nullptr, lda, CUBLAS_OP_N, m, n), a}, {{nullptr, 1}, taus}, {m, n, batch},
                  context.stream);
  pointee("info", info) = 0;
}

}  // namespace

#define SOLVERS(S, T)                                                                                                 \
  cublasStatus_t cublas##S##trsm(__WG_TRSM(T)) {                                                                      \
    return api([&] { trsm<T>(handle, side, fill, trans, diagonal, m, n, alpha, a, lda, b, ldb); });                   \
  }                                                                                                                   \
  cublasStatus_t cublas##S##trsmBatched(__WG_TRSM_BATCHED(T)) {                                                       \
    return api(                                                                                                       \
        [&] { trsm<T>(handle, side, fill, trans, diagonal, m, n, alpha, nullptr, lda, nullptr, ldb, a, b, batch); }); \
  }                                                                                                                   \
  cublasStatus_t cublas##S##geqrfBatched(__WG_GEQRF_BATCHED(T)) {                                                     \
    return api([&] { geqrf(handle, m, n, a, lda, taus, info, batch); });                                              \
  }                                                                                                                   \
  cublasStatus_t cublas##S##getrfBatched(__WG_GETRF_BATCHED(T)) {                                                     \
    return api([&] { getrf(handle, n, a, lda, pivots, infos, batch); });                                              \
  }                                                                                                                   \
  cublasStatus_t cublas##S##getrsBatched(__WG_GETRS_BATCHED(T)) {                                                     \
    return api([&] { getrs(handle, trans, n, columns, a, lda, pivots, b, ldb, info, batch); });                       \
  }
SOLVERS(S, float)
SOLVERS(D, double)
