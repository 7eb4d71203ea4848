/* Many programs make a cuBLASLt handle and never use it, or use it on one path only. They compile, and a call that
   prepares or computes a product ends the run with a refusal. */
#ifndef __WG_CUBLAS_LT_H__
#define __WG_CUBLAS_LT_H__

#include <stdint.h>

#include "cublas_v2.h"

typedef struct cublasLtContext* cublasLtHandle_t;
typedef struct cublasLtMatmulDescOpaque* cublasLtMatmulDesc_t;
typedef struct cublasLtMatrixLayoutOpaque* cublasLtMatrixLayout_t;
typedef struct cublasLtMatmulPreferenceOpaque* cublasLtMatmulPreference_t;
typedef struct {
  uint64_t data[8];
} cublasLtMatmulAlgo_t;
typedef struct {
  cublasLtMatmulAlgo_t algo;
  size_t workspaceSize;
  cublasStatus_t state;
  float wavesCount;
} cublasLtMatmulHeuristicResult_t;

/* Nothing reads these, so their numbers are not NVIDIA's. */
/* clang-format off */
typedef enum {
  CUBLASLT_EPILOGUE_DEFAULT, CUBLASLT_EPILOGUE_RELU, CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_RELU_BIAS,
  CUBLASLT_EPILOGUE_GELU, CUBLASLT_EPILOGUE_GELU_BIAS, CUBLASLT_EPILOGUE_GELU_AUX, CUBLASLT_EPILOGUE_GELU_AUX_BIAS,
  CUBLASLT_EPILOGUE_DGELU, CUBLASLT_EPILOGUE_BGRADA, CUBLASLT_EPILOGUE_BGRADB
} cublasLtEpilogue_t;
typedef enum { CUBLASLT_ORDER_COL, CUBLASLT_ORDER_ROW } cublasLtOrder_t;
enum {
  CUBLASLT_MATMUL_DESC_SCALE_TYPE, CUBLASLT_MATMUL_DESC_TRANSA, CUBLASLT_MATMUL_DESC_TRANSB,
  CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_MATMUL_DESC_BIAS_POINTER, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE,
  CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, CUBLASLT_MATRIX_LAYOUT_ORDER,
  CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
  CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES
};

#define __WG_CUBLAS_LT_REFUSED(X)                                                                                  \
  X(cublasLtMatmul, cublasLtHandle_t) X(cublasLtMatmulAlgoGetHeuristic, cublasLtHandle_t)                          \
  X(cublasLtMatmulDescCreate, cublasLtMatmulDesc_t*) X(cublasLtMatmulDescDestroy, cublasLtMatmulDesc_t)            \
  X(cublasLtMatmulDescSetAttribute, cublasLtMatmulDesc_t)                                                          \
  X(cublasLtMatrixLayoutCreate, cublasLtMatrixLayout_t*) X(cublasLtMatrixLayoutDestroy, cublasLtMatrixLayout_t)    \
  X(cublasLtMatrixLayoutSetAttribute, cublasLtMatrixLayout_t)                                                      \
  X(cublasLtMatmulPreferenceCreate, cublasLtMatmulPreference_t*)                                                   \
  X(cublasLtMatmulPreferenceDestroy, cublasLtMatmulPreference_t)                                                   \
  X(cublasLtMatmulPreferenceSetAttribute, cublasLtMatmulPreference_t)
#define __WG_CUBLAS_LT_DECLARE(name, First) cublasStatus_t name(First, ...);
/* clang-format on */

#ifdef __cplusplus
extern "C" {
#endif
cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle);
cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle);
__WG_CUBLAS_LT_REFUSED(__WG_CUBLAS_LT_DECLARE)
#ifdef __cplusplus
}
#endif

#endif
