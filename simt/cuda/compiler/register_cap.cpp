#include "simt/cuda/compiler/register_cap.h"

#include <fmt/format.h>

namespace warpglass::simt::cuda {

std::string with_register_cap(std::string ptx, std::uint32_t registers) {
  if (registers == 0) return ptx;
  for (std::size_t entry = ptx.find(".entry "); entry != std::string::npos; entry = ptx.find(".entry ", entry + 1)) {
    const std::size_t body = ptx.find_first_of("{;", entry);
    if (body == std::string::npos || ptx[body] == ';') continue;
    const std::string_view heading = std::string_view(ptx).substr(entry, body - entry);
    if (heading.find(".maxn") == std::string_view::npos) ptx.insert(body, fmt::format(".maxnreg {} ", registers));
  }
  return ptx;
}

}  // namespace warpglass::simt::cuda
