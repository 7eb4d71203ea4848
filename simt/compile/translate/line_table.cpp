#include "simt/compile/translate/line_table.h"

#include <algorithm>
#include <array>

namespace warpglass::simt::lower {

bool is_library_header(std::string_view path) {
  const auto has = [&](std::string_view part) { return path.find(part) != std::string_view::npos; };
  const auto lies_in = [&](std::string_view folder) { return path.starts_with(folder); };
  // Only where libraries are installed: a user's own project may well be /usr/src/app/cuda/include.
  constexpr std::array kPackages{"-packages/numba/", "-packages/numba_cuda/", "-packages/triton/"};
  constexpr std::array kToolkits{"/warpglass/cuda/include/", "/warpglass/cuda/compiler/", "simt/cuda/include/",
                                 "-linux/include/", "-packages/nvidia/"};
  constexpr std::array kSystem{"/usr/include/",  "/usr/lib",        "/usr/bin/", "/usr/local/include/",
                               "/usr/local/lib", "/usr/local/cuda", "/opt/cuda/"};
  if (std::ranges::any_of(kPackages, has)) return true;
  return has("/include/") && (std::ranges::any_of(kToolkits, has) || std::ranges::any_of(kSystem, lies_in));
}

std::optional<std::uint32_t> LineTable::line_of(const ptx::Instruction& instruction) {
  if (module_.files.empty()) return intern(module_.name, instruction.ptx_line);
  for (const ptx::Location& place : instruction.locations) {
    const auto file = module_.files.find(place.file);
    if (place.line > 0 && file != module_.files.end() && !is_library_header(file->second)) {
      return intern(file->second, place.line);
    }
  }
  return std::nullopt;
}

std::uint32_t LineTable::first_line_of(const ptx::Function& function) {
  for (const ptx::Instruction& instruction : function.body) {
    if (const auto line = line_of(instruction)) return *line;
  }
  return intern(module_.name, function.ptx_line);
}

std::uint32_t LineTable::intern(const std::string& file, int line) {
  const auto [entry, added] = indices_.try_emplace({.file = file, .line = line}, lines_.size());
  if (added) lines_.push_back(entry->first);
  return entry->second;
}

}  // namespace warpglass::simt::lower
