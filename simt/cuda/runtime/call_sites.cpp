#include "simt/cuda/runtime/call_sites.h"

#include <dlfcn.h>
#include <link.h>

#include <fstream>
#include <sstream>

#include "simt/core/error.h"
#include "simt/core/text.h"
#include "simt/cuda/process.h"
#include "simt/cuda/toolkit.h"

namespace warpglass::simt::cuda {
namespace {

namespace fs = std::filesystem;

/// From "FILE:LINE (discriminator N)". Empty if it is unknown or lies in a toolkit's header.
SourceLine parse_addr2line_place(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  const fs::path file = fs::path(text.substr(0, colon)).lexically_normal();
  int line = 0;
  std::istringstream(text.substr(colon + 1)) >> line;
  const bool is_ours = file.filename() == "cuda_runtime.h" || file.string().starts_with(toolkit_folder().string());
  return line == 0 || is_ours ? SourceLine{} : SourceLine{file, line};
}

void look_up_sites(const link_map& library, const std::vector<const void*>& sites,
                   std::map<const void*, SourceLine>& places) {
  const std::string file = *library.l_name != '\0' ? library.l_name : fs::read_symlink("/proc/self/exe").string();
  std::string addresses;
  for (const void* site : sites)
    addresses += fmt::format("{:#x}\n", reinterpret_cast<std::uintptr_t>(site) - library.l_addr - 1);
  // Each address is echoed, and followed by its place and then those it was inlined at.
  std::istringstream lines(Process({"addr2line", "--addresses", "--inlines", "-e", file}).finish(addresses).output);
  std::size_t echoed = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("0x") && line.find(':') == std::string::npos) {
      ++echoed;
    } else if (echoed > 0 && places[sites.at(echoed - 1)].line == 0) {
      places[sites.at(echoed - 1)] = parse_addr2line_place(line);
    }
  }
}

}  // namespace

std::map<const void*, SourceLine> source_lines_of(const std::set<const void*>& sites) {
  std::map<const link_map*, std::vector<const void*>> sites_by_library;
  for (const void* site : sites) {
    Dl_info symbol;
    void* library = nullptr;
    if (::dladdr1(site, &symbol, &library, RTLD_DL_LINKMAP) != 0)
      sites_by_library[static_cast<link_map*>(library)].push_back(site);
  }
  std::map<const void*, SourceLine> places;
  try {
    for (const auto& [library, its_sites] : sites_by_library) look_up_sites(*library, its_sites, places);
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "warpglass: the lines of CUDA calls are unknown: {}\n", error.what());
  }
  return places;
}

bool uses_result(const SourceLine& place, std::string_view function) {
  std::ifstream file(place.file);
  std::string previous;
  std::string line;
  for (int number = 0; number < place.line && file; ++number) {
    previous = line.substr(0, line.find("//"));
    std::getline(file, line);
  }
  const std::size_t at = line.find(function);
  if (!file || at == std::string::npos) return false;
  const std::string text_before = previous + ' ' + line.substr(0, at);
  const std::string_view before = trim(text_before);
  return before.ends_with("return") ||
         (!before.empty() && std::string_view("=(,!?|&").find(before.back()) != std::string_view::npos);
}

}  // namespace warpglass::simt::cuda
