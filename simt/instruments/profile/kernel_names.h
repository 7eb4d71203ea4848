#pragma once

#include <map>
#include <string>
#include <string_view>

namespace warpglass::simt {

/// Shortens the names of a library's kernels, whose template arguments can fill a screen.
///
/// A short name has the kernel's own name, without namespaces. Of its arguments it keeps the innermost functors, less
/// words such as "Functor" and "kernel", and the first scalar type: "vectorized_elementwise_kernel<add<float>>". A
/// lambda goes by the function that it is written in. A kernel whose short name is taken adds what sets it apart,
/// and failing that a number, so no two share one.
class ShortNames {
 public:
  /// `name` is demangled, without return type and parameters.
  std::string of(std::string_view name);

 private:
  std::map<std::string, std::string> full_names_;  // By short name.
};

}  // namespace warpglass::simt
