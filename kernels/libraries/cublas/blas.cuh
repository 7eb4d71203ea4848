// What the routines of cuBLAS share: the handle, errors, views of matrices, and one kernel for all elementwise work.
#pragma once

#include <cublas_v2.h>

#include "kernels/common.cuh"
#include "kernels/libraries/library.cuh"

using namespace library;

struct cublasContext {
  cudaStream_t stream = nullptr;
  cublasPointerMode_t pointer_mode = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t math_mode = CUBLAS_DEFAULT_MATH;
};

struct cublasLtContext {};

inline cublasContext& context_of(cublasHandle_t handle) {
  return Handles<cublasContext>::at(handle, CUBLAS_STATUS_NOT_INITIALIZED);
}

template <class Body>
cublasStatus_t api(const Body& body, const char* name = __builtin_FUNCTION(),
                   const void* site = __builtin_return_address(0)) {
  return status_of<cublasStatus_t>(
      body, {cublasGetStatusName, CUBLAS_STATUS_ALLOC_FAILED, CUBLAS_STATUS_EXECUTION_FAILED}, name, site);
}

inline void require_at_least(const char* name, long long value, long long least) {
  require(value >= least, CUBLAS_STATUS_INVALID_VALUE, name, " is ", value, ", and must be at least ", least);
}

template <class T>
T& pointee(const char* name, T* pointer) {
  require(pointer != nullptr, CUBLAS_STATUS_INVALID_VALUE, name, " is a null pointer");
  return *pointer;
}

/// Calls `visit` with a value of the type.
template <class Visit>
auto with_type(cudaDataType type, Visit visit) {
  if (type == CUDA_R_64F) return visit(double{});
  if (type == CUDA_R_32F) return visit(float{});
  return type == CUDA_R_16F ? visit(__half{}) : visit(__nv_bfloat16{});
}

/// alpha or beta: a number that the host has read, or one that the kernel will.
template <class T>
struct Scalar {
  T value;
  const T* on_device = nullptr;

  __device__ T get() const { return on_device != nullptr ? *on_device : value; }
};

template <class T>
Scalar<T> scalar(bool is_on_device, const char* name, const T* pointer) {
  const T& value = pointee(name, pointer);
  if (is_on_device) return {T{}, pointer};
  cudaPointerAttributes attributes;
  check(cudaPointerGetAttributes(&attributes, pointer));
  require(attributes.type != cudaMemoryTypeDevice, CUBLAS_STATUS_INVALID_VALUE, name,
          " is in device memory, which needs CUBLAS_POINTER_MODE_DEVICE");
  return {value};
}

template <class T>
Scalar<T> scalar(const cublasContext& context, const char* name, const T* pointer) {
  return scalar(context.pointer_mode == CUBLAS_POINTER_MODE_DEVICE, name, pointer);
}

/// A vector, a matrix or a batch of matrices, by the distances between neighbours.
template <class T>
struct View {
  T* data;
  long long row_step, column_step = 0, batch_step = 0;

  __device__ T& operator()(unsigned row, unsigned column = 0, unsigned matrix = 0) const {
    return data[row * row_step + column * column_step + matrix * batch_step];
  }
  View<const T> read_only() const { return {data, row_step, column_step, batch_step}; }
};

/// As in BLAS, a vector with a negative increment is walked from its far end.
template <class T>
View<T> vector_view(T* data, int n, int increment) {
  return {increment < 0 ? data + (1LL - n) * increment : data, increment};
}

/// A matrix that is `rows` x `columns` once `op` is applied, and whose columns are stored `leading` elements apart.
template <class T>
View<T> matrix_view(const char* leading_name, T* data, int leading, cublasOperation_t op, int rows, int columns,
                    long long batch_step = 0) {
  const int code = op;
  require(code >= CUBLAS_OP_N && code <= CUBLAS_OP_C, CUBLAS_STATUS_INVALID_VALUE, code, " is not a cublasOperation_t");
  const int stored_rows = op == CUBLAS_OP_N ? rows : columns;
  require(leading >= max(1, stored_rows), CUBLAS_STATUS_INVALID_VALUE, leading_name, " is ", leading,
          ", but the matrix is stored by columns of ", stored_rows, " elements");
  return op == CUBLAS_OP_N ? View<T>{data, 1, leading, batch_step} : View<T>{data, leading, 1, batch_step};
}

struct Extent {
  int rows, columns = 1, matrices = 1;

  long long count() const { return 1LL * rows * columns * matrices; }
};

inline void require_small(long long elements) {
  require(elements >= 0 && elements <= INT_MAX, CUBLAS_STATUS_NOT_SUPPORTED,
          "Warpglass's cuBLAS takes arrays of fewer than 2^31 elements");
}

/// out = alpha x + beta y. A side whose factor is zero is not read, so it may hold anything.
template <class T>
__global__ void blas_add_scaled(View<T> out, Scalar<T> alpha, View<const T> x, Scalar<T> beta, View<const T> y,
                                unsigned count, Divisor rows, Divisor columns) {
  unsigned index = thread_in_grid();
  if (index >= count) return;
  const unsigned row = peel(index, rows);
  const unsigned column = peel(index, columns);
  const T a = alpha.get(), b = beta.get();
  if (a == 0 && b == 1 && y.data == out.data) return;  // As in BLAS, it is then not touched at all.
  T sum = b != 0 ? b * y(row, column, index) : -T(0);  // Adding -0 changes nothing, not even a zero's sign.
  if (a != 0) sum += a * x(row, column, index);
  out(row, column, index) = a == 0 && b == 0 ? 0 : sum;
}

template <class T>
void add_scaled(const cublasContext& context, Extent extent, View<T> out, Scalar<T> alpha, View<const T> x,
                Scalar<T> beta, View<const T> y = {}) {
  if (extent.count() <= 0) return;
  require_small(extent.count());
  launch(blas_add_scaled<T>, divided_up(extent.count(), kBlock), kBlock, context.stream, out, alpha, x, beta, y,
         extent.count(), Divisor(extent.rows), Divisor(extent.columns));
}
