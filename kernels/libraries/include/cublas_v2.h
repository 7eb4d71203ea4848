/* The part of cuBLAS that Warpglass has. Symbols and numbers are NVIDIA's, so objects built against either link. */
#ifndef CUBLAS_API_H_
#define CUBLAS_API_H_
#define CUBLAS_V2_H_

/* NVIDIA's header brings these in, and programs rely on that. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#ifdef __cplusplus
#include <cstring>
#include <limits>
#include <utility>
#endif

#include "cuComplex.h"
#include "cuda_runtime.h"
#include "library_types.h"

#define CUBLAS_VER_MAJOR 13
#define CUBLAS_VER_MINOR 0
#define CUBLAS_VER_PATCH 0
#define CUBLAS_VERSION 130000

/* clang-format off */
#define __WG_CUBLAS_STATUSES(X)                                                                                    \
  X(SUCCESS, 0) X(NOT_INITIALIZED, 1) X(ALLOC_FAILED, 3) X(INVALID_VALUE, 7) X(ARCH_MISMATCH, 8)                   \
  X(MAPPING_ERROR, 11) X(EXECUTION_FAILED, 13) X(INTERNAL_ERROR, 14) X(NOT_SUPPORTED, 15) X(LICENSE_ERROR, 16)
#define __WG_CUBLAS_STATUS(name, number) CUBLAS_STATUS_##name = number,
typedef enum { __WG_CUBLAS_STATUSES(__WG_CUBLAS_STATUS) } cublasStatus_t;

typedef enum { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C } cublasOperation_t;
typedef enum { CUBLAS_FILL_MODE_LOWER, CUBLAS_FILL_MODE_UPPER, CUBLAS_FILL_MODE_FULL } cublasFillMode_t;
typedef enum { CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT } cublasDiagType_t;
typedef enum { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT } cublasSideMode_t;
typedef enum { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE } cublasPointerMode_t;
typedef enum {
  CUBLAS_DEFAULT_MATH, CUBLAS_TENSOR_OP_MATH, CUBLAS_PEDANTIC_MATH, CUBLAS_TF32_TENSOR_OP_MATH,
  CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16
} cublasMath_t;
typedef enum {
  CUBLAS_COMPUTE_16F = 64, CUBLAS_COMPUTE_16F_PEDANTIC,
  CUBLAS_COMPUTE_32F = 68, CUBLAS_COMPUTE_32F_PEDANTIC,
  CUBLAS_COMPUTE_64F, CUBLAS_COMPUTE_64F_PEDANTIC,
  CUBLAS_COMPUTE_32I, CUBLAS_COMPUTE_32I_PEDANTIC,
  CUBLAS_COMPUTE_32F_FAST_16F, CUBLAS_COMPUTE_32F_FAST_16BF, CUBLAS_COMPUTE_32F_FAST_TF32 = 77
} cublasComputeType_t;
typedef enum {
  CUBLAS_GEMM_DFALT = -1, CUBLAS_GEMM_DEFAULT = -1, CUBLAS_GEMM_ALGO0,
  CUBLAS_GEMM_DFALT_TENSOR_OP = 99, CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99, CUBLAS_GEMM_ALGO0_TENSOR_OP
} cublasGemmAlgo_t;
/* clang-format on */

typedef struct cublasContext* cublasHandle_t;

#define cublasCreate cublasCreate_v2
#define cublasDestroy cublasDestroy_v2
#define cublasGetVersion cublasGetVersion_v2
#define cublasSetStream cublasSetStream_v2
#define cublasGetStream cublasGetStream_v2
#define cublasSetPointerMode cublasSetPointerMode_v2
#define cublasGetPointerMode cublasGetPointerMode_v2
#define cublasSetWorkspace cublasSetWorkspace_v2
#define cublasSaxpy cublasSaxpy_v2
#define cublasDaxpy cublasDaxpy_v2
#define cublasSscal cublasSscal_v2
#define cublasDscal cublasDscal_v2
#define cublasScopy cublasScopy_v2
#define cublasDcopy cublasDcopy_v2
#define cublasSdot cublasSdot_v2
#define cublasDdot cublasDdot_v2
#define cublasSnrm2 cublasSnrm2_v2
#define cublasDnrm2 cublasDnrm2_v2
#define cublasSasum cublasSasum_v2
#define cublasDasum cublasDasum_v2
#define cublasIsamax cublasIsamax_v2
#define cublasIdamax cublasIdamax_v2
#define cublasIsamin cublasIsamin_v2
#define cublasIdamin cublasIdamin_v2
#define cublasSgemv cublasSgemv_v2
#define cublasDgemv cublasDgemv_v2
#define cublasSgemm cublasSgemm_v2
#define cublasDgemm cublasDgemm_v2
#define cublasStrsm cublasStrsm_v2
#define cublasDtrsm cublasDtrsm_v2

#ifdef __cplusplus
#include "cuda_bf16.h"
#include "cuda_fp16.h"
extern "C" {
#endif

cublasStatus_t cublasCreate(cublasHandle_t* handle);
cublasStatus_t cublasDestroy(cublasHandle_t handle);
cublasStatus_t cublasGetVersion(cublasHandle_t handle, int* version);
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream);
cublasStatus_t cublasGetStream(cublasHandle_t handle, cudaStream_t* stream);
cublasStatus_t cublasSetPointerMode(cublasHandle_t handle, cublasPointerMode_t mode);
cublasStatus_t cublasGetPointerMode(cublasHandle_t handle, cublasPointerMode_t* mode);
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode);
cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode);
cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, size_t bytes);
const char* cublasGetStatusName(cublasStatus_t status);
const char* cublasGetStatusString(cublasStatus_t status);

#define __WG_VECTOR_COPY int n, int element_bytes, const void *x, int incx, void *y, int incy
#define __WG_MATRIX_COPY int rows, int columns, int element_bytes, const void *a, int lda, void *b, int ldb
cublasStatus_t cublasSetVector(__WG_VECTOR_COPY);
cublasStatus_t cublasGetVector(__WG_VECTOR_COPY);
cublasStatus_t cublasSetMatrix(__WG_MATRIX_COPY);
cublasStatus_t cublasGetMatrix(__WG_MATRIX_COPY);
cublasStatus_t cublasSetVectorAsync(__WG_VECTOR_COPY, cudaStream_t stream);
cublasStatus_t cublasGetVectorAsync(__WG_VECTOR_COPY, cudaStream_t stream);
cublasStatus_t cublasSetMatrixAsync(__WG_MATRIX_COPY, cudaStream_t stream);
cublasStatus_t cublasGetMatrixAsync(__WG_MATRIX_COPY, cudaStream_t stream);

/* The parameters of each routine, for elements of type T. */
/* clang-format off */
#define __WG_AXPY(T) cublasHandle_t handle, int n, const T* alpha, const T* x, int incx, T* y, int incy
#define __WG_SCAL(T) cublasHandle_t handle, int n, const T* alpha, T* x, int incx
#define __WG_COPY(T) cublasHandle_t handle, int n, const T* x, int incx, T* y, int incy
#define __WG_DOT(T) cublasHandle_t handle, int n, const T* x, int incx, const T* y, int incy, T* result
#define __WG_DOT_EX                                                                                                \
  cublasHandle_t handle, int n, const void* x, cudaDataType x_type, int incx, const void* y, cudaDataType y_type,  \
  int incy, void* result, cudaDataType result_type, cudaDataType compute
#define __WG_MEASURE(T, Result) cublasHandle_t handle, int n, const T* x, int incx, Result* result
#define __WG_GEMV(T)                                                                                               \
  cublasHandle_t handle, cublasOperation_t trans, int m, int n, const T* alpha, const T* a, int lda, const T* x,   \
  int incx, const T* beta, T* y, int incy
#define __WG_TWO_MATRICES cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n
#define __WG_GEAM(T)                                                                                               \
  __WG_TWO_MATRICES, const T* alpha, const T* a, int lda, const T* beta, const T* b, int ldb, T* c, int ldc
#define __WG_GEMM(T)                                                                                               \
  __WG_TWO_MATRICES, int k, const T* alpha, const T* a, int lda, const T* b, int ldb, const T* beta, T* c, int ldc
#define __WG_GEMM_BATCHED(T)                                                                                       \
  __WG_TWO_MATRICES, int k, const T* alpha, const T* const* a, int lda, const T* const* b, int ldb, const T* beta, \
  T* const* c, int ldc, int batch
#define __WG_GEMM_STRIDED(T)                                                                                       \
  __WG_TWO_MATRICES, int k, const T* alpha, const T* a, int lda, long long stride_a, const T* b, int ldb,          \
  long long stride_b, const T* beta, T* c, int ldc, long long stride_c, int batch
#define __WG_GEMM_EX(Scale)                                                                                        \
  __WG_TWO_MATRICES, int k, const Scale* alpha, const void* a, cudaDataType a_type, int lda, const void* b,        \
  cudaDataType b_type, int ldb, const Scale* beta, void* c, cudaDataType c_type, int ldc
#define __WG_GEMM_BATCHED_EX                                                                                       \
  __WG_TWO_MATRICES, int k, const void* alpha, const void* const* a, cudaDataType a_type, int lda,                 \
  const void* const* b, cudaDataType b_type, int ldb, const void* beta, void* const* c, cudaDataType c_type,       \
  int ldc, int batch
#define __WG_GEMM_STRIDED_EX                                                                                       \
  __WG_TWO_MATRICES, int k, const void* alpha, const void* a, cudaDataType a_type, int lda, long long stride_a,    \
  const void* b, cudaDataType b_type, int ldb, long long stride_b, const void* beta, void* c, cudaDataType c_type, \
  int ldc, long long stride_c, int batch
#define __WG_TRIANGLE(T)                                                                                           \
  cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill, cublasOperation_t trans,                    \
  cublasDiagType_t diagonal, int m, int n, const T* alpha
#define __WG_TRSM(T) __WG_TRIANGLE(T), const T* a, int lda, T* b, int ldb
#define __WG_TRSM_BATCHED(T) __WG_TRIANGLE(T), const T* const* a, int lda, T* const* b, int ldb, int batch
#define __WG_GEQRF_BATCHED(T)                                                                                      \
  cublasHandle_t handle, int m, int n, T* const* a, int lda, T* const* taus, int* info, int batch
#define __WG_GETRF_BATCHED(T) cublasHandle_t handle, int n, T* const* a, int lda, int* pivots, int* infos, int batch
#define __WG_GETRS_BATCHED(T)                                                                                      \
  cublasHandle_t handle, cublasOperation_t trans, int n, int columns, const T* const* a, int lda,                  \
  const int* pivots, T* const* b, int ldb, int* info, int batch

#define __WG_ROUTINES(S, s, T)                                                                                     \
  cublasStatus_t cublas##S##axpy(__WG_AXPY(T));                                                                    \
  cublasStatus_t cublas##S##scal(__WG_SCAL(T));                                                                    \
  cublasStatus_t cublas##S##copy(__WG_COPY(T));                                                                    \
  cublasStatus_t cublas##S##dot(__WG_DOT(T));                                                                      \
  cublasStatus_t cublas##S##nrm2(__WG_MEASURE(T, T));                                                              \
  cublasStatus_t cublas##S##asum(__WG_MEASURE(T, T));                                                              \
  cublasStatus_t cublasI##s##amax(__WG_MEASURE(T, int));                                                           \
  cublasStatus_t cublasI##s##amin(__WG_MEASURE(T, int));                                                           \
  cublasStatus_t cublas##S##gemv(__WG_GEMV(T));                                                                    \
  cublasStatus_t cublas##S##geam(__WG_GEAM(T));                                                                    \
  cublasStatus_t cublas##S##trsm(__WG_TRSM(T));                                                                    \
  cublasStatus_t cublas##S##trsmBatched(__WG_TRSM_BATCHED(T));                                                     \
  cublasStatus_t cublas##S##geqrfBatched(__WG_GEQRF_BATCHED(T));                                                   \
  cublasStatus_t cublas##S##getrfBatched(__WG_GETRF_BATCHED(T));                                                   \
  cublasStatus_t cublas##S##getrsBatched(__WG_GETRS_BATCHED(T));                                                   \
  cublasStatus_t cublas##S##gemm(__WG_GEMM(T));                                                                    \
  cublasStatus_t cublas##S##gemmBatched(__WG_GEMM_BATCHED(T));                                                     \
  cublasStatus_t cublas##S##gemmStridedBatched(__WG_GEMM_STRIDED(T));
__WG_ROUTINES(S, s, float)
__WG_ROUTINES(D, d, double)
/* clang-format on */

cublasStatus_t cublasDotEx(__WG_DOT_EX);
cublasStatus_t cublasSgemmEx(__WG_GEMM_EX(float));
cublasStatus_t cublasGemmEx(__WG_GEMM_EX(void), cublasComputeType_t compute, cublasGemmAlgo_t algorithm);
cublasStatus_t cublasGemmBatchedEx(__WG_GEMM_BATCHED_EX, cublasComputeType_t compute, cublasGemmAlgo_t algorithm);
cublasStatus_t cublasGemmStridedBatchedEx(__WG_GEMM_STRIDED_EX, cublasComputeType_t compute,
                                          cublasGemmAlgo_t algorithm);

#ifdef __cplusplus
cublasStatus_t cublasHgemm(__WG_GEMM(__half));
cublasStatus_t cublasHgemmBatched(__WG_GEMM_BATCHED(__half));
cublasStatus_t cublasHgemmStridedBatched(__WG_GEMM_STRIDED(__half));
}

/* Before CUDA 11, the type to compute in was a cudaDataType. */
inline cublasComputeType_t __wg_compute_type(cudaDataType type) {
  if (type == CUDA_R_16F) return CUBLAS_COMPUTE_16F;
  if (type == CUDA_R_64F) return CUBLAS_COMPUTE_64F;
  return type == CUDA_R_32F ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_32I;
}

inline cublasStatus_t cublasGemmEx(__WG_GEMM_EX(void), cudaDataType compute, cublasGemmAlgo_t algorithm) {
  return cublasGemmEx(handle, transa, transb, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c, c_type, ldc,
                      __wg_compute_type(compute), algorithm);
}

inline cublasStatus_t cublasGemmBatchedEx(__WG_GEMM_BATCHED_EX, cudaDataType compute, cublasGemmAlgo_t algorithm) {
  return cublasGemmBatchedEx(handle, transa, transb, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c, c_type,
                             ldc, batch, __wg_compute_type(compute), algorithm);
}

inline cublasStatus_t cublasGemmStridedBatchedEx(__WG_GEMM_STRIDED_EX, cudaDataType compute,
                                                 cublasGemmAlgo_t algorithm) {
  return cublasGemmStridedBatchedEx(handle, transa, transb, m, n, k, alpha, a, a_type, lda, stride_a, b, b_type, ldb,
                                    stride_b, beta, c, c_type, ldc, stride_c, batch, __wg_compute_type(compute),
                                    algorithm);
}
#endif

#endif
