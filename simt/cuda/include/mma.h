// nvcuda::wmma: a warp multiplies small matrices on the tensor cores.
#pragma once
#pragma clang system_header

#include "wg/hide_macros.h"

#include "cuda_bf16.h"
#include "cuda_fp16.h"

#ifdef __CUDA__
namespace nvcuda {
namespace wmma {

struct row_major;
struct col_major;
struct matrix_a;
struct matrix_b;
struct accumulator;
namespace precision {
struct tf32;
}
enum layout_t { mem_row_major, mem_col_major };

/// Rounds to the 10 bits of fraction that precision::tf32 reads; without this they are cut off.
__WG_DEVICE float __float_to_tf32(float value) {
  unsigned bits;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(value));
  return __uint_as_float(bits);
}

/// A thread's share of a matrix.
template <class T, int Count>
struct __align__(8) __share {
  using element_type = T;
  using storage_element_type = T;
  enum { num_elements = Count, num_storage_elements = Count };
  T x[Count];
};

/// Defined below for each shape and type that the tensor cores have.
template <class Use, int M, int N, int K, class T, class Layout = void>
struct fragment;

template <class T, int Count>
__WG_DEVICE void fill_fragment(__share<T, Count>& f, const typename __share<T, Count>::element_type& value) {
#pragma unroll
  for (int i = 0; i < Count; ++i) f.x[i] = value;
}

// Clang's built-ins take registers as arrays of int, float or double, and layouts as constants: 1 for column-major.
// They exist only when compiling for the device.
#ifdef __CUDA_ARCH__
#define __WG_ON_DEVICE(...) __VA_ARGS__
#else
#define __WG_ON_DEVICE(...)
#endif

// clang-format off
#define __WG_FACTOR_LOAD(use, m, n, k, T, Element, Word, load, layout, number)                                    \
  __WG_DEVICE void load_matrix_sync(fragment<use, m, n, k, T, layout>& f, const Element* from, unsigned stride) { \
    __WG_ON_DEVICE(load((Word*)f.x, (const Word*)from, stride, number));                                           \
  }
#define __WG_FACTOR(use, m, n, k, T, Element, count, Word, load)                                                  \
  template <> struct fragment<use, m, n, k, T, row_major> : __share<Element, count> {};                           \
  template <> struct fragment<use, m, n, k, T, col_major> : __share<Element, count> {};                           \
  __WG_FACTOR_LOAD(use, m, n, k, T, Element, Word, load, row_major, 0)                                            \
  __WG_FACTOR_LOAD(use, m, n, k, T, Element, Word, load, col_major, 1)
#define __WG_FACTORS(m, n, k, T, Element, a_count, b_count, Word, stem, suffix)                                   \
  __WG_FACTOR(matrix_a, m, n, k, T, Element, a_count, Word, stem##_ld_a##suffix)                                  \
  __WG_FACTOR(matrix_b, m, n, k, T, Element, b_count, Word, stem##_ld_b##suffix)

#define __WG_ACCUMULATOR(m, n, k, T, Word, load, store)                                                           \
  template <> struct fragment<accumulator, m, n, k, T> : __share<T, m * n / 32> {};                               \
  __WG_DEVICE void load_matrix_sync(fragment<accumulator, m, n, k, T>& f, const T* from, unsigned stride,         \
                                    layout_t layout) {                                                            \
    __WG_ON_DEVICE(if (layout == mem_row_major) load((Word*)f.x, (const Word*)from, stride, 0);                    \
                  else load((Word*)f.x, (const Word*)from, stride, 1));                                           \
  }                                                                                                               \
  __WG_DEVICE void store_matrix_sync(T* to, const fragment<accumulator, m, n, k, T>& f, unsigned stride,          \
                                     layout_t layout) {                                                           \
    __WG_ON_DEVICE(if (layout == mem_row_major) store((Word*)to, (Word*)f.x, stride, 0);                           \
                  else store((Word*)to, (Word*)f.x, stride, 1));                                                  \
  }

// Once loaded, a factor is the same whatever its layout was, so the product always says row by column.
#define __WG_MULTIPLY(built_in, Word, DWord, CWord, ...)                                                          \
  __WG_ON_DEVICE(built_in((DWord*)d.x, (const Word*)a.x, (const Word*)b.x, (const CWord*)c.x, 1, __VA_ARGS__))
#define __WG_PRODUCT(m, n, k, T, D, C, ...)                                                                       \
  template <class LayoutA, class LayoutB>                                                                         \
  __WG_DEVICE void mma_sync(fragment<accumulator, m, n, k, D>& d, const fragment<matrix_a, m, n, k, T, LayoutA>& a, \
                            const fragment<matrix_b, m, n, k, T, LayoutB>& b,                                     \
                            const fragment<accumulator, m, n, k, C>& c, bool saturate = false) {                  \
    __VA_ARGS__;                                                                                                  \
  }
#define __WG_BYTE_PRODUCT(M, N, T, type)                                                                          \
  __WG_FACTORS(M, N, 16, T, T, M / 2, N / 2, int, __imma_m##M##n##N##k16, _##type)                                \
  __WG_PRODUCT(M, N, 16, T, int, int,                                                                             \
               if (saturate) { __WG_MULTIPLY(__imma_m##M##n##N##k16_mma_##type, int, int, int, 1); }              \
               else { __WG_MULTIPLY(__imma_m##M##n##N##k16_mma_##type, int, int, int, 0); })

#define __WG_SHAPE(M, N, half_stem, bfloat_stem, byte_stem)                                                       \
  __WG_ACCUMULATOR(M, N, 16, __half, int, half_stem##_ld_c_f16, half_stem##_st_c_f16)                             \
  __WG_ACCUMULATOR(M, N, 16, float, float, half_stem##_ld_c_f32, half_stem##_st_c_f32)                            \
  __WG_ACCUMULATOR(M, N, 16, int, int, byte_stem##_ld_c, byte_stem##_st_c_i32)                                    \
  __WG_FACTORS(M, N, 16, __half, __half, 16, 16, int, half_stem, )                                                \
  __WG_PRODUCT(M, N, 16, __half, __half, __half, __WG_MULTIPLY(half_stem##_mma_f16f16, int, int, int, 0))         \
  __WG_PRODUCT(M, N, 16, __half, float, __half, __WG_MULTIPLY(half_stem##_mma_f32f16, int, float, int, 0))        \
  __WG_PRODUCT(M, N, 16, __half, __half, float, __WG_MULTIPLY(half_stem##_mma_f16f32, int, int, float, 0))        \
  __WG_PRODUCT(M, N, 16, __half, float, float, __WG_MULTIPLY(half_stem##_mma_f32f32, int, float, float, 0))       \
  __WG_FACTORS(M, N, 16, __nv_bfloat16, __nv_bfloat16, M / 2, N / 2, int, bfloat_stem, )                          \
  __WG_PRODUCT(M, N, 16, __nv_bfloat16, float, float, __WG_MULTIPLY(bfloat_stem##_mma_f32, int, float, float, 0)) \
  __WG_BYTE_PRODUCT(M, N, signed char, s8)                                                                        \
  __WG_BYTE_PRODUCT(M, N, unsigned char, u8)
__WG_SHAPE(16, 16, __hmma_m16n16k16, __mma_bf16_m16n16k16, __imma_m16n16k16)
__WG_SHAPE(32, 8, __hmma_m32n8k16, __mma_bf16_m32n8k16, __imma_m32n8k16)
__WG_SHAPE(8, 32, __hmma_m8n32k16, __mma_bf16_m8n32k16, __imma_m8n32k16)

__WG_ACCUMULATOR(16, 16, 8, float, float, __mma_tf32_m16n16k8_ld_c, __mma_m16n16k8_st_c_f32)
__WG_FACTORS(16, 16, 8, precision::tf32, float, 4, 4, int, __mma_tf32_m16n16k8, )
__WG_PRODUCT(16, 16, 8, precision::tf32, float, float, __WG_MULTIPLY(__mma_tf32_m16n16k8_mma_f32, int, float, float, 0))

__WG_ACCUMULATOR(8, 8, 4, double, double, __dmma_m8n8k4_ld_c, __dmma_m8n8k4_st_c_f64)
__WG_FACTORS(8, 8, 4, double, double, 1, 1, double, __dmma_m8n8k4, )
__WG_PRODUCT(8, 8, 4, double, double, double, __WG_MULTIPLY(__dmma_m8n8k4_mma_f64, double, double, double, 0))
// clang-format on

}  // namespace wmma
}  // namespace nvcuda
#endif

#include "wg/restore_macros.h"
