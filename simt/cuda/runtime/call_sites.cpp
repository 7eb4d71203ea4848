#include "simt/cuda/runtime/call_sites.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>

#include <array>
#include <sstream>

#include "simt/base/error.h"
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

void look_up_sites(const std::string& file, const std::vector<const void*>& sites,
                   std::map<const void*, SourceLine>& places) {
  std::string addresses;
  for (const void* site : sites) addresses += fmt::format("{:#x}\n", locate_code(site)->offset - 1);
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
  std::map<std::string, std::vector<const void*>> sites_by_file;
  for (const void* site : sites) {
    if (const std::optional<CodeAddress> code = locate_code(site)) sites_by_file[code->file].push_back(site);
  }
  std::map<const void*, SourceLine> places;
  try {
    for (const auto& [file, its_sites] : sites_by_file) look_up_sites(file, its_sites, places);
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "warpglass: the lines of CUDA calls are unknown: {}\n", error.what());
  }
  return places;
}

std::optional<CodeAddress> locate_code(const void* address) {
  Dl_info symbol;
  void* found = nullptr;
  if (::dladdr1(address, &symbol, &found, RTLD_DL_LINKMAP) == 0) return std::nullopt;
  const link_map& library = *static_cast<link_map*>(found);
  std::error_code removed;
  return CodeAddress{fs::canonical(*library.l_name != '\0' ? library.l_name : "/proc/self/exe", removed),
                     reinterpret_cast<std::uintptr_t>(address) - library.l_addr};
}

std::vector<const void*> program_frames() {
  std::array<void*, 32> stack{};
  std::vector<const void*> frames;
  std::string program;
  for (const void* frame : std::span(stack).first(::backtrace(stack.data(), stack.size()))) {
    const std::string file = locate_code(frame).value_or(CodeAddress{}).file;
    if (frames.empty() && file.starts_with(toolkit_folder().string())) continue;
    if (frames.empty()) program = file;
    if (file != program) break;
    frames.push_back(frame);
  }
  return frames;
}

SourceLine current_program_line() {
  const std::vector<const void*> frames = program_frames();
  std::map<const void*, SourceLine> places = source_lines_of({frames.begin(), frames.end()});
  for (const void* frame : frames) {
    if (places[frame].line != 0) return places[frame];
  }
  return {};
}

}  // namespace warpglass::simt::cuda
