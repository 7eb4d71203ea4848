#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace warpglass::simt::ptx {

/// "void f<int>(float const*)". Nothing for a name that is not mangled.
std::optional<std::string> demangle(const std::string& name);

/// A kernel's name as in the source, without return type or parameters: "scale", "sum<float, 256>", "ns::f".
/// A name that is not mangled is returned as it is.
std::string source_name(std::string_view mangled);

}  // namespace warpglass::simt::ptx
