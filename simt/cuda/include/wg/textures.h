// Texture fetches and surface accesses. The simulator has no texture unit: these are loads and arithmetic that follow
// the programming guide's "Texture Fetching", with its 8-bit interpolation weights.
#pragma once
#pragma clang system_header

namespace __wg {

__WG_DEVICE __wg_texture describe(unsigned long long object) { return __ldg((const __wg_texture*)object); }

__WG_DEVICE char* texel_address(const __wg_texture& t, int x_bytes, int y, int z) {
  return t.texels + (size_t(z) * t.size[1] + y) * t.pitch + x_bytes;
}

template <class Element, class Stored>
__WG_DEVICE Element read_channel(const __wg_texture& t, const char* texel, int channel) {
  const Stored value = __ldg((const Stored*)texel + channel);
  if (!t.normalized_read) return Element(value);
  const float largest = ~0U >> (32 - 8 * sizeof(Stored) + __is_signed(Stored));
  return Element(fmaxf(float(value) / largest, -1));
}

/// One texel as the type that was asked for, or the border's colour if it lies outside.
template <class T>
__WG_DEVICE T read_texel(const __wg_texture& t, int x, int y, int z) {
  using Element = typename __wg_vector<T>::Element;
  Element result[__wg_vector<T>::kLength] = {};
  const bool inside = unsigned(x) < t.size[0] && unsigned(y) < t.size[1] && unsigned(z) < t.size[2];
  const bool is_signed = t.kind == cudaChannelFormatKindSigned;
  const char* texel = texel_address(t, x * t.channels * t.channel_bytes, y, z);
#pragma unroll
  for (int c = 0; c < __wg_vector<T>::kLength; ++c) {
    if (!inside || c >= t.channels) {
      result[c] = inside ? 0 : t.border[c];
    } else if (t.channel_bytes == 4) {
      result[c] = __ldg((const choose<__is_floating_point(Element), float, int>*)texel + c);
    } else if (t.channel_bytes == 2) {
      result[c] =
          is_signed ? read_channel<Element, short>(t, texel, c) : read_channel<Element, unsigned short>(t, texel, c);
    } else {
      result[c] = is_signed ? read_channel<Element, signed char>(t, texel, c)
                            : read_channel<Element, unsigned char>(t, texel, c);
    }
  }
  return bit_cast<T>(result);
}

/// Applies an axis's address mode to a texel's index.
__WG_DEVICE int fold_index(const __wg_texture& t, int axis, int index) {
  const int size = t.size[axis];
  if (unsigned(index) < size || t.address_mode[axis] == cudaAddressModeBorder) return index;
  if (t.address_mode[axis] == cudaAddressModeClamp) return index < 0 ? 0 : size - 1;
  const int twice = (index % (2 * size) + 2 * size) % (2 * size);
  return twice < size ? twice : t.address_mode[axis] == cudaAddressModeWrap ? twice - size : 2 * size - 1 - twice;
}

template <class T, int Axes>
__WG_DEVICE T sample(const __wg_texture& t, float x, float y, float z, int layer = 0) {
  const float coordinates[3] = {x, y, z};
  int low[3] = {0, 0, min(max(layer, 0), t.size[2] - 1)};
  float weight[3] = {};
#pragma unroll
  for (int axis = 0; axis < Axes; ++axis) {
    const float position = coordinates[axis] * (t.normalized_coordinates ? t.size[axis] : 1) - (t.linear ? 0.5f : 0);
    low[axis] = __float2int_rd(position);
    weight[axis] = rintf((position - low[axis]) * 256) / 256;
  }
  using Element = typename __wg_vector<T>::Element;
  struct Channels {
    Element values[__wg_vector<T>::kLength];
  } sum = {};
#pragma unroll 1
  for (int corner = 0; corner < 1 << Axes; ++corner) {
    int at[3] = {low[0], low[1], low[2]};
    float share = 1;
#pragma unroll
    for (int axis = 0; axis < Axes; ++axis) {
      const int high = corner >> axis & 1;
      at[axis] = fold_index(t, axis, low[axis] + high);
      share *= high ? weight[axis] : 1 - weight[axis];
    }
    const T texel = read_texel<T>(t, at[0], at[1], at[2]);
    if (!__is_floating_point(Element) || !t.linear) return texel;
#pragma unroll
    for (int c = 0; c < __wg_vector<T>::kLength; ++c) sum.values[c] += share * bit_cast<Channels>(texel).values[c];
  }
  return bit_cast<T>(sum);
}

/// The direction's longest axis picks the face, and the other two the place on it.
template <class T>
__WG_DEVICE T sample_cube(__wg_texture t, float x, float y, float z, int layer) {
  const float longest = fmaxf(fabsf(x), fmaxf(fabsf(y), fabsf(z)));
  const int axis = fabsf(z) == longest ? 2 : fabsf(y) == longest ? 1 : 0;
  const bool negative = (axis == 0 ? x : axis == 1 ? y : z) < 0;
  const float across = axis == 0 ? (negative ? z : -z) : axis == 2 && negative ? -x : x;
  const float down = axis == 1 ? (negative ? -z : z) : -y;
  t.normalized_coordinates = true;
  t.address_mode[0] = t.address_mode[1] = cudaAddressModeClamp;
  return sample<T, 2>(t, (across / longest + 1) / 2, (down / longest + 1) / 2, 0, 6 * layer + 2 * axis + negative);
}

/// Null if the access is to be dropped.
template <class T>
__WG_DEVICE T* surface_address(cudaSurfaceObject_t surface, int x_bytes, int y, int z, cudaSurfaceBoundaryMode mode) {
  const __wg_texture t = describe(surface);
  const int last_x = t.size[0] * t.channels * t.channel_bytes - int(sizeof(T));
  const int3 nearest = {min(max(x_bytes, 0), last_x), min(max(y, 0), t.size[1] - 1), min(max(z, 0), t.size[2] - 1)};
  if (mode != cudaBoundaryModeClamp && (nearest.x != x_bytes || nearest.y != y || nearest.z != z)) {
    if (mode == cudaBoundaryModeTrap) __trap();
    return nullptr;
  }
  return (T*)texel_address(t, nearest.x, nearest.y, nearest.z);
}

}  // namespace __wg

// clang-format off
#define __WG_LIST(...) __VA_ARGS__
#define __WG_FETCH(name, parameters, arguments, ...)                                                        \
  template <class T> __WG_DEVICE T name(cudaTextureObject_t texture, __WG_LIST parameters) {                \
    const __wg_texture t = __wg::describe(texture);                                                         \
    return __wg::__VA_ARGS__;                                                                               \
  }                                                                                                         \
  template <class T> __WG_DEVICE void name(T* result, cudaTextureObject_t texture, __WG_LIST parameters) {  \
    *result = name<T>(texture, __WG_LIST arguments);                                                        \
  }
__WG_FETCH(tex1Dfetch, (int x), (x), read_texel<T>(t, x, 0, 0))
__WG_FETCH(tex1D, (float x), (x), sample<T, 1>(t, x, 0, 0))
__WG_FETCH(tex2D, (float x, float y), (x, y), sample<T, 2>(t, x, y, 0))
__WG_FETCH(tex3D, (float x, float y, float z), (x, y, z), sample<T, 3>(t, x, y, z))
__WG_FETCH(tex1DLayered, (float x, int layer), (x, layer), sample<T, 1>(t, x, 0, 0, layer))
__WG_FETCH(tex2DLayered, (float x, float y, int layer), (x, y, layer), sample<T, 2>(t, x, y, 0, layer))
__WG_FETCH(texCubemap, (float x, float y, float z), (x, y, z), sample_cube<T>(t, x, y, z, 0))
__WG_FETCH(texCubemapLayered, (float x, float y, float z, int layer), (x, y, z, layer),
           sample_cube<T>(t, x, y, z, layer))

#define __WG_BOUNDARY cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap
#define __WG_SURFACE(name, parameters, ...)                                                                           \
  template <class T> __WG_DEVICE void name##read(T* to, cudaSurfaceObject_t s, __WG_LIST parameters, __WG_BOUNDARY) { \
    const T* address = __wg::surface_address<T>(s, __VA_ARGS__, mode);                                                \
    *to = address ? *address : T();                                                                                   \
  }                                                                                                                   \
  template <class T> __WG_DEVICE T name##read(cudaSurfaceObject_t s, __WG_LIST parameters, __WG_BOUNDARY) {           \
    const T* address = __wg::surface_address<T>(s, __VA_ARGS__, mode);                                                \
    return address ? *address : T();                                                                                  \
  }                                                                                                                   \
  template <class T> __WG_DEVICE void name##write(T v, cudaSurfaceObject_t s, __WG_LIST parameters, __WG_BOUNDARY) {  \
    if (T* address = __wg::surface_address<T>(s, __VA_ARGS__, mode)) *address = v;                                    \
  }
__WG_SURFACE(surf1D, (int x), x, 0, 0)
__WG_SURFACE(surf2D, (int x, int y), x, y, 0)
__WG_SURFACE(surf3D, (int x, int y, int z), x, y, z)
__WG_SURFACE(surf2DLayered, (int x, int y, int layer), x, y, layer)
// clang-format on
