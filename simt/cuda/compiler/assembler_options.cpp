#include "simt/cuda/compiler/assembler_options.h"

#include <fmt/format.h>

namespace warpglass::simt::cuda {
namespace {

/// Puts the directive before the body of each kernel whose heading lacks `rival`.
std::string with_directive(std::string ptx, std::string_view directive, std::string_view rival) {
  for (std::size_t entry = ptx.find(".entry "); entry != std::string::npos; entry = ptx.find(".entry ", entry + 1)) {
    const std::size_t body = ptx.find_first_of("{;", entry);
    if (body == std::string::npos || ptx[body] == ';') continue;
    const std::string_view heading = std::string_view(ptx).substr(entry, body - entry);
    if (heading.find(rival) == std::string_view::npos) ptx.insert(body, directive);
  }
  return ptx;
}

}  // namespace

std::string with_register_cap(std::string ptx, std::uint32_t registers) {
  return registers == 0 ? ptx : with_directive(std::move(ptx), fmt::format(".maxnreg {} ", registers), ".maxn");
}

std::string without_optimisation(std::string ptx) {
  return with_directive(std::move(ptx), ".pragma \"O0\"; ", "\"O0\"");
}

}  // namespace warpglass::simt::cuda
