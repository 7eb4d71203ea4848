// The few type traits that are needed before any standard header may be included.
#pragma once
#pragma clang system_header

namespace __wg {

template <bool Condition, class T>
struct enable_if {};
template <class T>
struct enable_if<true, T> {
  using type = T;
};

template <bool Condition, class A, class B>
struct conditional : enable_if<true, B> {};
template <class A, class B>
struct conditional<true, A, B> : enable_if<true, A> {};

template <bool Condition, class A, class B>
using choose = typename conditional<Condition, A, B>::type;

template <class Result, class T>
using if_integer = typename enable_if<__is_integral(T), Result>::type;

template <class Result, class A, class B = A, class C = A>
using if_numbers = typename enable_if<(__is_arithmetic(A) || __is_enum(A)) && (__is_arithmetic(B) || __is_enum(B)) &&
                                          (__is_arithmetic(C) || __is_enum(C)),
                                      Result>::type;

/// The type of `a + b`, for two numbers.
template <class A, class B>
using common_number = decltype(if_numbers<A, A, B>() + B());

/// Stands in for a __shared__ variable whose type has a constructor.
template <class T>
struct Unconstructed {
  __device__ __WG_INLINE T& get() { return *reinterpret_cast<T*>(bytes); }
  alignas(T) char bytes[sizeof(T)];
};

template <class To, class From>
__WG_HOST_DEVICE To bit_cast(const From& value) {
  static_assert(sizeof(To) == sizeof(From), "sizes differ");
  To result;
  __builtin_memcpy(&result, &value, sizeof(To));
  return result;
}

}  // namespace __wg
