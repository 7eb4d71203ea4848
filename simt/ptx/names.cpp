#include "simt/ptx/names.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

namespace warpglass::simt::ptx {
namespace {

std::string_view without_parameters(std::string_view signature) {
  const std::size_t close = signature.rfind(')');
  // Only qualifiers may follow a parameter list; "f(int)::tile" is a variable.
  if (close == std::string_view::npos || signature.find_first_of(":>}", close) != std::string_view::npos) {
    return signature;
  }
  int depth = 0;
  for (std::size_t i = close; i > 0; --i) {
    if (signature[i] == ')') ++depth;
    if (signature[i] == '(' && --depth == 0) return signature.substr(0, i);
  }
  return signature;
}

// The return type ends at the last space outside brackets.
std::string_view without_return_type(std::string_view name) {
  std::size_t start = 0;
  int parentheses = 0;
  int angles = 0;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const char c = name[i];
    if (c == '(' || c == '{') ++parentheses;
    if (c == ')' || c == '}') --parentheses;
    if (parentheses > 0) continue;  // Here < and > may be comparisons.
    if (c == '<') ++angles;
    if (c == '>') --angles;
    if (angles > 0) continue;
    const std::string_view rest = name.substr(i);
    if (rest.starts_with("operator ") || rest.starts_with("operator<") || rest.starts_with("operator>")) break;
    if (c == ' ' && !rest.starts_with(" const::")) start = i + 1;
  }
  return name.substr(start);
}

/// Numba mangles a function as `module::function[abi:v1][abi:...]`, and older releases put `cudapy::` in front.
std::string python_name(std::string name) {
  name.erase(name.find("[abi:v"));
  for (const std::string_view noise : {"cudapy::", "__main__::", "_3clocals_3e::"}) {
    for (std::size_t at = name.find(noise); at != std::string::npos; at = name.find(noise))
      name.erase(at, noise.size());
  }
  for (std::size_t at = name.find("::"); at != std::string::npos; at = name.find("::")) name.replace(at, 2, ".");
  return name;
}

}  // namespace

std::optional<std::string> demangle(const std::string& name) {
  if (!name.starts_with("_Z")) return std::nullopt;  // The demangler would take "f" for the type float.
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), &std::free);
  return demangled ? std::optional<std::string>(demangled.get()) : std::nullopt;
}

std::string source_name(std::string_view mangled) {
  std::string name(mangled);
  const std::optional<std::string> demangled = demangle(name);
  if (!demangled) return name;

  name = without_return_type(without_parameters(*demangled));
  if (name.find("[abi:v") != std::string::npos && name.find("][abi:") != std::string::npos) return python_name(name);
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  for (std::size_t at = name.find(kAnonymous); at != std::string::npos; at = name.find(kAnonymous, at)) {
    name.erase(at, kAnonymous.size());
  }
  return name;
}

}  // namespace warpglass::simt::ptx
