// What NVRTC predefines in place of the standard headers. It has none of those, so its programs define names such as
// int64_t and std::is_same themselves.
#pragma once
#pragma clang system_header

#include <stddef.h>

#ifndef __WG_NO_INITIALIZER_LIST
#include <initializer_list>
#endif

typedef long clock_t;

#ifndef __WG_NO_MOVE_FORWARD
namespace __wg {
namespace builtin {

template <class T>
__WG_HOST_DEVICE constexpr __remove_reference_t(T)&& move(T&& value) noexcept {
  return static_cast<__remove_reference_t(T)&&>(value);
}

template <class T, class Given>
__WG_HOST_DEVICE constexpr T&& forward(Given&& value) noexcept {
  return static_cast<T&&>(value);
}

}  // namespace builtin
}  // namespace __wg

// Through a directive, these yield to those of <utility> and to a program's own.
namespace std {
using namespace ::__wg::builtin;
}
#endif
