// What a kernel's source says of its arrays, which its PTX does not. It reads words, and knows nothing of macros.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass::simt {

/// "float", if `__shared__ float name[...]` is the last such declaration up to that line, or else the first after it.
/// Empty if the text has none.
std::string shared_element_type(std::span<const std::string> text, int line, std::string_view name);

struct DeclaredParameter {
  std::string name;
  std::string pointee;  ///< "unsigned int", for `const unsigned int* name`. Empty if it is no pointer to elements.
};

/// Those of the `__global__` function of that name, which is chosen by `line` as above. None if the text has none.
std::vector<DeclaredParameter> kernel_parameters(std::span<const std::string> text, int line, std::string_view kernel);

/// What each parameter points to, from a C++ kernel's mangled name, in which templates and typedefs are resolved.
std::vector<std::string> mangled_pointees(const std::string& mangled);

}  // namespace warpglass::simt
