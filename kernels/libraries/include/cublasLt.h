/* The part of cuBLASLt that Warpglass has. Symbols, sizes and numbers are NVIDIA's, so objects built against either
   link. docs/libraries.md says which attributes and epilogues are refused. */
#ifndef __WG_CUBLAS_LT_H__
#define __WG_CUBLAS_LT_H__

#include <stdint.h>

#include <stdio.h>

#include "cublas_v2.h"

/* clang-format off */
typedef struct cublasLtContext* cublasLtHandle_t;
typedef struct { uint64_t data[32]; } cublasLtMatmulDescOpaque_t, *cublasLtMatmulDesc_t;
typedef struct { uint64_t data[8]; } cublasLtMatrixLayoutOpaque_t, *cublasLtMatrixLayout_t;
typedef struct { uint64_t data[8]; } cublasLtMatmulPreferenceOpaque_t, *cublasLtMatmulPreference_t;
typedef struct { uint64_t data[8]; } cublasLtMatmulAlgo_t;
typedef struct {
  cublasLtMatmulAlgo_t algo;
  size_t workspaceSize;
  cublasStatus_t state;
  float wavesCount;
  int reserved[4];
} cublasLtMatmulHeuristicResult_t;

/* Each list is X(prefix, name, number). */
#define __WG_LT_OPERATION_ATTRIBUTES(X, P)                                                                         \
  X(P, COMPUTE_TYPE, 0) X(P, SCALE_TYPE, 1) X(P, POINTER_MODE, 2) X(P, TRANSA, 3) X(P, TRANSB, 4) X(P, TRANSC, 5)  \
  X(P, FILL_MODE, 6) X(P, EPILOGUE, 7) X(P, BIAS_POINTER, 8) X(P, BIAS_BATCH_STRIDE, 10)                           \
  X(P, EPILOGUE_AUX_POINTER, 11) X(P, EPILOGUE_AUX_LD, 12) X(P, EPILOGUE_AUX_BATCH_STRIDE, 13)                     \
  X(P, ALPHA_VECTOR_BATCH_STRIDE, 14) X(P, SM_COUNT_TARGET, 15) X(P, A_SCALE_POINTER, 17)                          \
  X(P, B_SCALE_POINTER, 18) X(P, C_SCALE_POINTER, 19) X(P, D_SCALE_POINTER, 20) X(P, AMAX_D_POINTER, 21)           \
  X(P, EPILOGUE_AUX_DATA_TYPE, 22) X(P, EPILOGUE_AUX_SCALE_POINTER, 23) X(P, EPILOGUE_AUX_AMAX_POINTER, 24)        \
  X(P, FAST_ACCUM, 25) X(P, BIAS_DATA_TYPE, 26) X(P, A_SCALE_MODE, 31) X(P, B_SCALE_MODE, 32)                      \
  X(P, C_SCALE_MODE, 33) X(P, D_SCALE_MODE, 34) X(P, EPILOGUE_AUX_SCALE_MODE, 35) X(P, D_OUT_SCALE_POINTER, 36)    \
  X(P, D_OUT_SCALE_MODE, 37) X(P, EMULATION_DESCRIPTOR, 38)
#define __WG_LT_LAYOUT_ATTRIBUTES(X, P)                                                                            \
  X(P, TYPE, 0) X(P, ORDER, 1) X(P, ROWS, 2) X(P, COLS, 3) X(P, LD, 4) X(P, BATCH_COUNT, 5)                        \
  X(P, STRIDED_BATCH_OFFSET, 6) X(P, PLANE_OFFSET, 7) X(P, BATCH_MODE, 8)
#define __WG_LT_PREFERENCE_ATTRIBUTES(X, P)                                                                        \
  X(P, SEARCH_MODE, 0) X(P, MAX_WORKSPACE_BYTES, 1) X(P, REDUCTION_SCHEME_MASK, 3) X(P, MIN_ALIGNMENT_A_BYTES, 5)  \
  X(P, MIN_ALIGNMENT_B_BYTES, 6) X(P, MIN_ALIGNMENT_C_BYTES, 7) X(P, MIN_ALIGNMENT_D_BYTES, 8)                     \
  X(P, MAX_WAVES_COUNT, 9) X(P, IMPL_MASK, 12)
#define __WG_LT_EPILOGUES(X, P)                                                                                    \
  X(P, DEFAULT, 1) X(P, RELU, 2) X(P, BIAS, 4) X(P, RELU_BIAS, 6) X(P, GELU, 32) X(P, GELU_BIAS, 36)               \
  X(P, RELU_AUX, 130) X(P, RELU_AUX_BIAS, 134) X(P, DRELU, 136) X(P, DRELU_BGRAD, 152) X(P, GELU_AUX, 160)         \
  X(P, GELU_AUX_BIAS, 164) X(P, DGELU, 192) X(P, DGELU_BGRAD, 208) X(P, BGRADA, 256) X(P, BGRADB, 512)
#define __WG_LT_ORDERS(X, P) X(P, COL, 0) X(P, ROW, 1) X(P, COL32, 2) X(P, COL4_4R2_8C, 3) X(P, COL32_2R_4R4, 4)
#define __WG_LT_POINTER_MODES(X, P)                                                                                \
  X(P, HOST, 0) X(P, DEVICE, 1) X(P, DEVICE_VECTOR, 2) X(P, ALPHA_DEVICE_VECTOR_BETA_ZERO, 3)                      \
  X(P, ALPHA_DEVICE_VECTOR_BETA_HOST, 4)

#define __WG_LT_ENUMERATOR(P, name, number) CUBLASLT_##P##_##name = number,
typedef enum { __WG_LT_OPERATION_ATTRIBUTES(__WG_LT_ENUMERATOR, MATMUL_DESC) } cublasLtMatmulDescAttributes_t;
typedef enum { __WG_LT_LAYOUT_ATTRIBUTES(__WG_LT_ENUMERATOR, MATRIX_LAYOUT) } cublasLtMatrixLayoutAttribute_t;
typedef enum { __WG_LT_PREFERENCE_ATTRIBUTES(__WG_LT_ENUMERATOR, MATMUL_PREF) } cublasLtMatmulPreferenceAttributes_t;
typedef enum { __WG_LT_EPILOGUES(__WG_LT_ENUMERATOR, EPILOGUE) } cublasLtEpilogue_t;
typedef enum { __WG_LT_ORDERS(__WG_LT_ENUMERATOR, ORDER) } cublasLtOrder_t;
typedef enum { __WG_LT_POINTER_MODES(__WG_LT_ENUMERATOR, POINTER_MODE) } cublasLtPointerMode_t;
typedef enum { CUBLASLT_BATCH_MODE_STRIDED, CUBLASLT_BATCH_MODE_POINTER_ARRAY } cublasLtBatchMode_t;
typedef enum {
  CUBLASLT_REDUCTION_SCHEME_NONE, CUBLASLT_REDUCTION_SCHEME_INPLACE, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE,
  CUBLASLT_REDUCTION_SCHEME_OUTPUT_TYPE = 4, CUBLASLT_REDUCTION_SCHEME_MASK = 7
} cublasLtReductionScheme_t;

#define __WG_LT_OPERATION cublasComputeType_t compute, cudaDataType scale_type
#define __WG_LT_LAYOUT cudaDataType type, uint64_t rows, uint64_t columns, int64_t leading
#define __WG_LT_MATMUL                                                                                             \
  cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, const void* alpha, const void* a,                       \
  cublasLtMatrixLayout_t a_layout, const void* b, cublasLtMatrixLayout_t b_layout, const void* beta, const void* c, \
  cublasLtMatrixLayout_t c_layout, void* d, cublasLtMatrixLayout_t d_layout, const cublasLtMatmulAlgo_t* algorithm, \
  void* workspace, size_t workspace_bytes, cudaStream_t stream
#define __WG_LT_HEURISTIC                                                                                          \
  cublasLtHandle_t handle, cublasLtMatmulDesc_t operation, cublasLtMatrixLayout_t a_layout,                        \
  cublasLtMatrixLayout_t b_layout, cublasLtMatrixLayout_t c_layout, cublasLtMatrixLayout_t d_layout,               \
  cublasLtMatmulPreference_t preference, int wanted, cublasLtMatmulHeuristicResult_t* results, int* found
#define __WG_LT_DESCRIPTOR(Name, Attribute)                                                                        \
  cublasStatus_t cublasLt##Name##Destroy(cublasLt##Name##_t descriptor);                                           \
  cublasStatus_t cublasLt##Name##SetAttribute(cublasLt##Name##_t descriptor, Attribute attribute,                  \
                                              const void* value, size_t bytes);                                    \
  cublasStatus_t cublasLt##Name##GetAttribute(cublasLt##Name##_t descriptor, Attribute attribute, void* value,     \
                                              size_t bytes, size_t* written);
/* clang-format on */

#ifdef __cplusplus
extern "C" {
#endif

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle);
cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle);
size_t cublasLtGetVersion(void);
const char* cublasLtGetStatusName(cublasStatus_t status);
const char* cublasLtGetStatusString(cublasStatus_t status);

cublasStatus_t cublasLtMatmul(__WG_LT_MATMUL);
cublasStatus_t cublasLtMatmulAlgoGetHeuristic(__WG_LT_HEURISTIC);

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* descriptor, __WG_LT_OPERATION);
cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* descriptor, __WG_LT_LAYOUT);
cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* descriptor);
__WG_LT_DESCRIPTOR(MatmulDesc, cublasLtMatmulDescAttributes_t)
__WG_LT_DESCRIPTOR(MatrixLayout, cublasLtMatrixLayoutAttribute_t)
__WG_LT_DESCRIPTOR(MatmulPreference, cublasLtMatmulPreferenceAttributes_t)

/* For a descriptor in the program's own memory, which needs no Destroy. */
cublasStatus_t cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t descriptor, size_t bytes, __WG_LT_OPERATION);
cublasStatus_t cublasLtMatrixLayoutInit_internal(cublasLtMatrixLayout_t descriptor, size_t bytes, __WG_LT_LAYOUT);
cublasStatus_t cublasLtMatmulPreferenceInit_internal(cublasLtMatmulPreference_t descriptor, size_t bytes);
#define cublasLtMatmulDescInit(descriptor, ...) \
  cublasLtMatmulDescInit_internal(descriptor, sizeof(cublasLtMatmulDescOpaque_t), __VA_ARGS__)
#define cublasLtMatrixLayoutInit(descriptor, ...) \
  cublasLtMatrixLayoutInit_internal(descriptor, sizeof(cublasLtMatrixLayoutOpaque_t), __VA_ARGS__)
#define cublasLtMatmulPreferenceInit(descriptor) \
  cublasLtMatmulPreferenceInit_internal(descriptor, sizeof(cublasLtMatmulPreferenceOpaque_t))

#ifdef __cplusplus
}
#endif

#endif
