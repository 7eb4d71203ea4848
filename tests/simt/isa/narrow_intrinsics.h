// Compiled for the host and for the device, after cuda_bf16.h.
#pragma once

inline constexpr unsigned kNarrowResults = 2 * 14 + 16;

template <class Two, class Raw>
__host__ __device__ void apply_pair_intrinsics(unsigned x, unsigned y, unsigned*& out) {
  const auto pair = [](unsigned bits) {
    return Two(Raw{static_cast<unsigned short>(bits), static_cast<unsigned short>(bits >> 16)});
  };
  const Two a = pair(x);
  const Two b = pair(y);
  Two counted = a;
  ++counted.x;
  counted.y *= -b.y;
  const Two results[] = {a + b,
                         a - b,
                         a * b,
                         a / b,
                         __hadd2_sat(a, b),
                         __hmin2(a, b),
                         __hmax2(a, b),
                         __habs2(a),
                         __hltu2(a, b),
                         __hmax2_nan(a, b),
                         counted,
                         {x, 0.3 * y},
                         {a < b, a.x >= b.x}};
  for (const Raw raw : results) *out++ = raw.x | static_cast<unsigned>(raw.y) << 16;
  *out++ = __hge2_mask(a, b);
}

__host__ __device__ inline void apply_narrow_intrinsics(unsigned x, unsigned y, unsigned* out) {
  apply_pair_intrinsics<__half2, __half2_raw>(x, y, out);
  apply_pair_intrinsics<__nv_bfloat162, __nv_bfloat162_raw>(x, y, out);
  // Exponents from -32 to 31, around the range of half precision.
  const float moderate = __builtin_bit_cast(float, (x & 0x9FFFFFFF) + (95 << 23));
  const auto any = __builtin_bit_cast(float, y);
  *out++ = __half_as_ushort(__float2half(moderate));
  *out++ = __half_as_ushort(__float2half_rz(moderate));
  *out++ = __half_as_ushort(__float2half_rd(moderate));
  *out++ = __half_as_ushort(__float2half_ru(any));
  *out++ = __half_as_ushort(__high2half(__floats2half2_rn(any, moderate)));
  *out++ = __half_as_ushort(__short2half_rd(static_cast<short>(x)));
  *out++ = __half2int_rn(__ushort_as_half(x));
  *out++ = __half2ushort_ru(__ushort_as_half(y));
  *out++ = __bfloat16_as_ushort(__float2bfloat16(any));
  *out++ = __bfloat16_as_ushort(__float2bfloat16_rd(any));
  *out++ = __bfloat16_as_ushort(__ll2bfloat16_ru(static_cast<long long>(x) << 31 | y));
  *out++ = static_cast<unsigned char>(__ushort_as_half(x));
  *out++ = static_cast<short>(__ushort_as_half(y));
  *out++ = static_cast<unsigned char>(static_cast<signed char>(__ushort_as_bfloat16(x)));
  *out++ = static_cast<unsigned>(__ushort_as_bfloat16(y));
  *out++ = __bfloat162ll_rz(__ushort_as_bfloat16(x)) >> 32;
}
