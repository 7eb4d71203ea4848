// The convolutions of images, for each type and tile. convolution.cuh has the method.
#include "kernels/convolution.cuh"
#include "kernels/matmul_plan.h"

template <class T, int kHeight, int kWidth, int kRows, int kColumns>
__global__ void __launch_bounds__(128, 3)
    tensor_convolution(void* out, ImplicitFactor<T> a, ImplicitFactor<T> b, Product p, Epilogue<T> e) {
  convolve<RegisterTile<T, kHeight, kWidth, kRows, kColumns>>(out, a, b, p, e);
}

template <class T, int kHeight, int kWidth>
__global__ void __launch_bounds__(128, 3)
    tensor_convolution_tensor_core(void* out, ImplicitFactor<T> a, ImplicitFactor<T> b, Product p, Epilogue<float> e) {
  convolve<FragmentTile<T, kHeight, kWidth, AlongDepth, AlongDepth>>(out, a, b, p, e);
}

#define CONVOLUTION(T, ...) \
  INSTANTIATE(__VA_ARGS__(void*, ImplicitFactor<T>, ImplicitFactor<T>, Product, Epilogue<Accumulator<T>>))
#define IN_REGISTERS(T, height, width, rows, columns, ...) \
  CONVOLUTION(T, tensor_convolution<T, height, width, rows, columns>)
#define ON_TENSOR_CORES(T, height, width, ...) CONVOLUTION(T, tensor_convolution_tensor_core<T, height, width>)
WARPGLASS_GENERAL_CONVOLUTION_TILE(IN_REGISTERS, float)
WARPGLASS_GENERAL_CONVOLUTION_TILE(IN_REGISTERS, double)
WARPGLASS_FLOAT32_CONVOLUTION_TILES(IN_REGISTERS)
WARPGLASS_TENSOR_CORE_CONVOLUTION_TILES(ON_TENSOR_CORES, float)
WARPGLASS_TENSOR_CORE_CONVOLUTION_TILES(ON_TENSOR_CORES, __half)
WARPGLASS_TENSOR_CORE_CONVOLUTION_TILES(ON_TENSOR_CORES, __nv_bfloat16)
