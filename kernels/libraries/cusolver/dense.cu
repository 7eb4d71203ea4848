// The LU, Cholesky and QR routines of cuSOLVER that PyTorch calls, for real numbers. They need no workspace.
#include "kernels/libraries/cublas/factorisations.cuh"

namespace cusolver {

enum Status : int { kNotInitialized = 1, kAllocationFailed, kInvalidValue, kExecutionFailed = 6 };

struct Context {
  cudaStream_t stream = nullptr;
};
struct Parameters {};

namespace {

const char* name_of(Status status) {
  return status == kNotInitialized ? "CUSOLVER_STATUS_NOT_INITIALIZED" : "CUSOLVER_STATUS_INVALID_VALUE";
}

template <class Body>
Status api(const Body& body, const char* name = __builtin_FUNCTION(), const void* site = __builtin_return_address(0)) {
  return status_of<Status>(body, {name_of, kAllocationFailed, kExecutionFailed}, name, site);
}

cudaStream_t& stream_of(Context* handle) { return Handles<Context>::at(handle, kNotInitialized).stream; }

template <class T>
Matrices<T> by_columns(T* data, T* const* list, int64_t leading, int64_t rows, int64_t columns) {
  require(rows >= 0 && columns >= 0 && std::max(rows, columns) <= INT_MAX && leading >= std::max<int64_t>(rows, 1),
          kInvalidValue, "a matrix of ", rows, " x ", columns, " has the leading dimension ", leading);
  return {{data, 1, leading}, list};
}

template <class T>
Matrices<T> as_lower(const Matrices<T>& a, cublasFillMode_t fill) {
  return fill == CUBLAS_FILL_MODE_LOWER ? a : a.transposed();
}

template <class T>
void potrf(Context* handle, cublasFillMode_t fill, const Matrices<T>& a, int size, int* infos, int batch) {
  if (batch > 0) launch(blas_potrf<T>, batch, block_for(size), stream_of(handle), as_lower(a, fill), infos, size);
}

/// The info of a solve or of QR, which is on the device, only ever tells of a bad argument.
void clear(Context* handle, int* info) { check(cudaMemsetAsync(info, 0, sizeof *info, stream_of(handle))); }

template <class T>
void potrs(Context* handle, cublasFillMode_t fill, const Matrices<const T>& a, const Matrices<T>& b, Extent extent,
           int* info) {
  const Triangle<T> lower{as_lower(a, fill), true};
  solve_triangle(lower, b, extent, stream_of(handle));
  solve_triangle(lower.transposed(), b, extent, stream_of(handle));
  clear(handle, info);
}

/// From the right, it is the transpose of the same from the left.
template <class T>
void ormqr(Context* handle, bool from_left, bool transposed, int m, int n, int count, const T* a, int lda,
           const T* taus, T* c, int ldc, int* info, bool of_identity = false) {
  const Matrices<T> given = by_columns<T>(c, nullptr, ldc, m, n);
  const int rows = from_left ? m : n, columns = from_left ? n : m;
  require(count <= rows, kInvalidValue, "there are ", count, " reflections of only ", rows, " rows");
  const View<const T> vectors = by_columns<const T>(a, nullptr, lda, rows, count).first;
  if (columns > 0) {
    launch(blas_ormqr<T>, columns, kWarp, stream_of(handle), (from_left ? given : given.transposed()).first, vectors,
           taus, rows, count, transposed == from_left, of_identity);
  }
  clear(handle, info);
}

/// Q takes the place of its reflections, so those are copied first.
template <class T>
void orgqr(Context* handle, int m, int n, int count, T* a, int lda, const T* taus, int* info) {
  by_columns<T>(a, nullptr, lda, m, count);  // For its checks.
  const Scratch<T> vectors(size_t{1} * m * count, stream_of(handle));
  if (vectors.get() != nullptr) {
    check(cudaMemcpy2DAsync(vectors.get(), m * sizeof(T), a, lda * sizeof(T), m * sizeof(T), count,
                            cudaMemcpyDeviceToDevice, stream_of(handle)));
  }
  ormqr(handle, true, false, m, n, count, vectors.get(), max(m, 1), taus, a, lda, info, true);
}

template <class Visit>
void with_real_type(const std::string& routine, cudaDataType type, Visit visit) {
  refuse_unless(type == CUDA_R_32F || type == CUDA_R_64F, routine + " of complex numbers");
  type == CUDA_R_32F ? visit(float{}) : visit(double{});
}

}  // namespace

extern "C" {

Status cusolverDnCreate(Context** handle) {
  return api([&] { *handle = Handles<Context>::add({}); });
}

Status cusolverDnDestroy(Context* handle) {
  return api([&] { Handles<Context>::remove(handle, kNotInitialized); });
}

Status cusolverDnSetStream(Context* handle, cudaStream_t stream) {
  return api([&] { stream_of(handle) = stream; });
}

Status cusolverDnCreateParams(Parameters** parameters) {
  return api([&] { *parameters = Handles<Parameters>::add({}); });
}

Status cusolverDnDestroyParams(Parameters* parameters) {
  return api([&] { Handles<Parameters>::remove(parameters, kInvalidValue); });
}

Status cusolverDnXpotrf_bufferSize(Context*, Parameters*, cublasFillMode_t, int64_t, cudaDataType, const void*, int64_t,
                                   cudaDataType, size_t* on_device, size_t* on_host) {
  return api([&] { *on_device = *on_host = 0; });
}

Status cusolverDnXpotrf(Context* handle, Parameters*, cublasFillMode_t fill, int64_t n, cudaDataType type, void* a,
                        int64_t lda, cudaDataType, void*, size_t, void*, size_t, int* info) {
  return api([&] {
    with_real_type("cusolverDnXpotrf", type, [&](auto zero) {
      using T = decltype(zero);
      potrf(handle, fill, by_columns<T>(static_cast<T*>(a), nullptr, lda, n, n), n, info, 1);
    });
  });
}

Status cusolverDnXpotrs(Context* handle, Parameters*, cublasFillMode_t fill, int64_t n, int64_t columns,
                        cudaDataType type, const void* a, int64_t lda, cudaDataType, void* b, int64_t ldb, int* info) {
  return api([&] {
    with_real_type("cusolverDnXpotrs", type, [&](auto zero) {
      using T = decltype(zero);
      potrs(handle, fill, by_columns<const T>(static_cast<const T*>(a), nullptr, lda, n, n),
            by_columns<T>(static_cast<T*>(b), nullptr, ldb, n, columns), {int(n), int(columns)}, info);
    });
  });
}

Status cusolverDnXgeqrf_bufferSize(Context*, Parameters*, int64_t, int64_t, cudaDataType, const void*, int64_t,
                                   cudaDataType, const void*, cudaDataType, size_t* on_device, size_t* on_host) {
  return api([&] { *on_device = *on_host = 0; });
}

Status cusolverDnXgeqrf(Context* handle, Parameters*, int64_t m, int64_t n, cudaDataType type, void* a, int64_t lda,
                        cudaDataType, void* taus, cudaDataType, void*, size_t, void*, size_t, int* info) {
  return api([&] {
    with_real_type("cusolverDnXgeqrf", type, [&](auto zero) {
      using T = decltype(zero);
      factorise_qr(by_columns<T>(static_cast<T*>(a), nullptr, lda, m, n), {{static_cast<T*>(taus), 1}},
                   {int(m), int(n)}, stream_of(handle));
    });
    clear(handle, info);
  });
}

#define ROUTINES(S, T)                                                                                                \
  Status cusolverDn##S##orgqr_bufferSize(Context*, int, int, int, const T*, int, const T*, int* elements) {           \
    return api([&] { *elements = 0; });                                                                               \
  }                                                                                                                   \
  Status cusolverDn##S##orgqr(Context* handle, int m, int n, int count, T* a, int lda, const T* taus, T*, int,        \
                              int* info) {                                                                            \
    return api([&] { orgqr(handle, m, n, count, a, lda, taus, info); });                                              \
  }                                                                                                                   \
  Status cusolverDn##S##ormqr_bufferSize(Context*, cublasSideMode_t, cublasOperation_t, int, int, int, const T*, int, \
                                         const T*, const T*, int, int* elements) {                                    \
    return api([&] { *elements = 0; });                                                                               \
  }                                                                                                                   \
  Status cusolverDn##S##ormqr(Context* handle, cublasSideMode_t side, cublasOperation_t trans, int m, int n,          \
                              int count, const T* a, int lda, const T* taus, T* c, int ldc, T*, int, int* info) {     \
    return api([&] {                                                                                                  \
      ormqr(handle, side == CUBLAS_SIDE_LEFT, trans != CUBLAS_OP_N, m, n, count, a, lda, taus, c, ldc, info);         \
    });                                                                                                               \
  }                                                                                                                   \
  Status cusolverDn##S##getrf_bufferSize(Context*, int, int, T*, int, int* elements) {                                \
    return api([&] { *elements = 0; });                                                                               \
  }                                                                                                                   \
  Status cusolverDn##S##getrf(Context* handle, int m, int n, T* a, int lda, T*, int* pivots, int* info) {             \
    return api([&] { factorise_lu(by_columns<T>(a, nullptr, lda, m, n), pivots, info, {m, n}, stream_of(handle)); }); \
  }                                                                                                                   \
  Status cusolverDn##S##getrs(Context* handle, cublasOperation_t trans, int n, int columns, const T* a, int lda,      \
                              const int* pivots, T* b, int ldb, int* info) {                                          \
    return api([&] {                                                                                                  \
      solve_lu(by_columns<const T>(a, nullptr, lda, n, n), pivots, trans != CUBLAS_OP_N,                              \
               by_columns<T>(b, nullptr, ldb, n, columns), {n, columns}, stream_of(handle));                          \
      clear(handle, info);                                                                                            \
    });                                                                                                               \
  }                                                                                                                   \
  Status cusolverDn##S##potrfBatched(Context* handle, cublasFillMode_t fill, int n, T** a, int lda, int* infos,       \
                                     int batch) {                                                                     \
    return api([&] { potrf(handle, fill, by_columns<T>(nullptr, a, lda, n, n), n, infos, batch); });                  \
  }                                                                                                                   \
  Status cusolverDn##S##potrsBatched(Context* handle, cublasFillMode_t fill, int n, int columns, T** a, int lda,      \
                                     T** b, int ldb, int* info, int batch) {                                          \
    return api([&] {                                                                                                  \
      potrs(handle, fill, by_columns<const T>(nullptr, a, lda, n, n), by_columns<T>(nullptr, b, ldb, n, columns),     \
            {n, columns, batch}, info);                                                                               \
    });                                                                                                               \
  }
ROUTINES(S, float)
ROUTINES(D, double)

}  // extern "C"
}  // namespace cusolver
