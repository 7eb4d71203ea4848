// Loads and stores with cache hints, and address spaces.
#pragma once
#pragma clang system_header

namespace __wg {

/// The widest unit in which a T can be moved, as a type that inline assembly can take apart.
template <class T, unsigned Bytes = (alignof(T) < 16 ? alignof(T) : 16)>
struct Pieces {
  using Piece = choose<Bytes == 16, uint4,
                       choose<Bytes == 8, unsigned long long,
                              choose<Bytes == 4, unsigned, choose<Bytes == 2, unsigned short, unsigned char>>>>;
  static constexpr unsigned kCount = sizeof(T) / Bytes;
  Piece pieces[kCount];
};

template <class T>
struct identity {
  using type = T;
};

}  // namespace __wg

// clang-format off
#define __WG_LOAD_PIECE(name, hint, Piece, Register, type, constraint, ...)                        \
  __WG_DEVICE Piece name##_piece(const Piece* address) {                                                      \
    Register value;                                                                                           \
    asm volatile("ld.global." hint "." type " %0, [%1];" : "=" constraint(value) : "l"(address) : __VA_ARGS__); \
    return value;                                                                                             \
  }
#define __WG_LOAD(name, hint, ...)                                                                 \
  namespace __wg {                                                                                            \
  __WG_LOAD_PIECE(name, hint, unsigned char, unsigned, "u8", "r", __VA_ARGS__)                     \
  __WG_LOAD_PIECE(name, hint, unsigned short, unsigned short, "u16", "h", __VA_ARGS__)             \
  __WG_LOAD_PIECE(name, hint, unsigned, unsigned, "u32", "r", __VA_ARGS__)                         \
  __WG_LOAD_PIECE(name, hint, unsigned long long, unsigned long long, "u64", "l", __VA_ARGS__)     \
  __WG_DEVICE uint4 name##_piece(const uint4* address) {                                                      \
    uint4 v;                                                                                                  \
    asm volatile("ld.global." hint ".v4.u32 {%0, %1, %2, %3}, [%4];"                                         \
                  : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w) : "l"(address) : __VA_ARGS__);                 \
    return v;                                                                                                 \
  }                                                                                                           \
  }                                                                                                           \
  template <class T> __WG_DEVICE T __##name(const T* address) {                                               \
    __wg::Pieces<T> value;                                                                                    \
    const auto* from = reinterpret_cast<const typename __wg::Pieces<T>::Piece*>(address);                     \
    for (unsigned i = 0; i < value.kCount; ++i) value.pieces[i] = __wg::name##_piece(from + i);               \
    return __wg::bit_cast<T>(value);                                                                          \
  }
// Volatile, or the compiler may move a load above the test that guards it.
__WG_LOAD(ldg, "nc", )
__WG_LOAD(ldca, "ca", "memory")
__WG_LOAD(ldcg, "cg", "memory")
__WG_LOAD(ldcs, "cs", "memory")
__WG_LOAD(ldlu, "lu", "memory")
__WG_LOAD(ldcv, "cv", "memory")

#define __WG_STORE_PIECE(name, hint, Piece, Register, type, constraint)                                       \
  __WG_DEVICE void name##_piece(Piece* address, Piece value) {                                                \
    asm volatile("st.global." hint "." type " [%0], %1;" : : "l"(address), constraint(Register(value)) : "memory"); \
  }
#define __WG_STORE(name, hint)                                                                                \
  namespace __wg {                                                                                            \
  using Word64 = unsigned long long;                                                                          \
  using Word16 = unsigned short;                                                                              \
  __WG_STORE_PIECE(name, hint, unsigned char, unsigned, "u8", "r")                                            \
  __WG_STORE_PIECE(name, hint, Word16, Word16, "u16", "h")                                                    \
  __WG_STORE_PIECE(name, hint, unsigned, unsigned, "u32", "r")                                                \
  __WG_STORE_PIECE(name, hint, Word64, Word64, "u64", "l")                                                    \
  __WG_DEVICE void name##_piece(uint4* address, uint4 v) {                                                    \
    asm volatile("st.global." hint ".v4.u32 [%0], {%1, %2, %3, %4};"                                          \
                 : : "l"(address), "r"(v.x), "r"(v.y), "r"(v.z), "r"(v.w) : "memory");                        \
  }                                                                                                           \
  }                                                                                                           \
  template <class T> __WG_DEVICE void __##name(T* address, typename __wg::identity<T>::type value) {          \
    const auto split = __wg::bit_cast<__wg::Pieces<T>>(value);                                                \
    auto* to = reinterpret_cast<typename __wg::Pieces<T>::Piece*>(address);                                   \
    for (unsigned i = 0; i < split.kCount; ++i) __wg::name##_piece(to + i, split.pieces[i]);                  \
  }
__WG_STORE(stwb, "wb")
__WG_STORE(stcg, "cg")
__WG_STORE(stcs, "cs")
__WG_STORE(stwt, "wt")

#define __WG_ADDRESS_SPACE(Name, name, ptx_name, number)                                                      \
  __WG_DEVICE unsigned __is##Name(const void* pointer) { return __nvvm_isspacep_##ptx_name(pointer); }        \
  __WG_DEVICE size_t __cvta_generic_to_##name(const void* pointer) {                                          \
    return (size_t)(const __attribute__((address_space(number))) void*)pointer;                               \
  }                                                                                                           \
  __WG_DEVICE void* __cvta_##name##_to_generic(size_t address) {                                              \
    return (void*)(__attribute__((address_space(number))) void*)address;                                      \
  }
__WG_ADDRESS_SPACE(Global, global, global, 1)
__WG_ADDRESS_SPACE(Shared, shared, shared, 3)
__WG_ADDRESS_SPACE(Constant, constant, const, 4)
__WG_ADDRESS_SPACE(Local, local, local, 5)
// clang-format on
