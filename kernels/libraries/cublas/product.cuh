// The one product behind every GEMM of cuBLAS and cuBLASLt: D = activation(alpha A B + beta C + bias).
#pragma once

#include "kernels/libraries/cublas/blas.cuh"
#include "kernels/matmul_arguments.h"

namespace blas {

/// A batch of matrices whose type is known only at run time. Steps are in elements.
struct Matrix {
  const void* data = nullptr;
  cudaDataType type = CUDA_R_32F;
  long long row_step = 0, column_step = 0, batch_step = 0;
  bool is_listed = false;  ///< `data` is a list of pointers on the device, one for each matrix.

  Matrix transposed() const { return {data, type, column_step, row_step, batch_step, is_listed}; }
};

/// alpha or beta: a number that the host has read, or else one on the device.
struct Coefficient {
  double value = 0;
  Matrix on_device;

  bool is_known_as(double number) const { return on_device.data == nullptr && value == number; }
};

/// What floats are rounded to before they are multiplied.
enum class Rounding { None, Tf32, Half, Bfloat16 };

/// What becomes of the sums. Kernels take it by value.
struct Result {
  Coefficient alpha, beta;
  Matrix c, d;
  Matrix bias;  ///< Has no data if there is none, like the next two.
  Matrix before_activation;
  Matrix gelu_input;  ///< The result is multiplied by GELU's slope there.
  Activate activation = Activate::None;
};

struct Gemm {
  Extent extent;  ///< Of the result.
  int depth;
  Matrix a, b;
  Result result;
  Rounding rounding = Rounding::None;
  bool may_split_depth = true;
  cudaStream_t stream = nullptr;
};

/// The type of alpha and beta. Throws unless the types go together.
cudaDataType checked_scale_type(cublasComputeType_t compute, cudaDataType a, cudaDataType b, cudaDataType c);
/// Floats are rounded only if the device has tensor cores for what the compute type allows.
Rounding rounding_for(cublasComputeType_t compute, cudaDataType factors);
Coefficient coefficient(const char* name, const void* pointer, cudaDataType type, bool is_on_device);

void multiply(const Gemm& gemm);
/// How many times the blocks of its main launch fill the device.
float waves_of(const Gemm& gemm);

/// sums(row) = the sum of that row of `x`, for each matrix.
void sum_rows(const Matrix& sums, const Matrix& x, Extent extent, cudaStream_t stream);

}  // namespace blas
