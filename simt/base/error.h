#pragma once

#include <fmt/core.h>

#include <string>
#include <utility>

#include "warpglass/simt_types.h"

namespace warpglass {

template <class... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(kind, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace warpglass

namespace warpglass::simt {

/// "(7, 0, 0)"
std::string to_string(Dim3 value);

/// "scale.cu:8: error: out-of-bounds: MESSAGE", then the kernel, block and thread on a second line.
std::string to_string(const Finding& finding);

}  // namespace warpglass::simt
