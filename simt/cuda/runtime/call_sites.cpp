#include "simt/cuda/runtime/call_sites.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <span>

#include "simt/base/installation.h"
#include "simt/cuda/toolkit.h"

namespace warpglass::simt::cuda {
namespace {

namespace fs = std::filesystem;

/// Empty if it is unknown or lies in a toolkit's header. `name` may be relative to the folder that `unit` was built in.
SourceLine place_in_program(Dwarf_Die& unit, const char* name, int line) {
  if (name == nullptr || line == 0) return {};
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
  const fs::path file = (fs::path(folder != nullptr ? folder : "") / name).lexically_normal();
  const bool is_ours = file.filename() == "cuda_runtime.h" || file.string().starts_with(toolkit_folder().string());
  return is_ours ? SourceLine{} : SourceLine{file, line};
}

/// The innermost of the program's calls within `scope` that were inlined at the address. libdw's own dwarf_getscopes
/// would miss functions in namespaces and lambdas.
SourceLine inlining_call(Dwarf_Die& unit, Dwarf_Die scope, Dwarf_Addr address) {
  Dwarf_Die child;
  for (int end = dwarf_child(&scope, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    if (SourceLine place = inlining_call(unit, child, address); place.line != 0) return place;
  }
  if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine || dwarf_haspc(&scope, address) != 1) return {};
  const auto number = [&](unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(&scope, name, &attribute), &value);
    return value;
  };
  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(&unit, &files, nullptr);
  return place_in_program(unit, dwarf_filesrc(files, number(DW_AT_call_file), nullptr, nullptr),
                          static_cast<int>(number(DW_AT_call_line)));
}

SourceLine source_line_at(Dwarf* dwarf, Dwarf_Addr address) {
  // Each unit is asked, because clang writes no index of their addresses.
  Dwarf_Die unit;
  for (Dwarf_CU* next = nullptr; dwarf_get_units(dwarf, next, &next, nullptr, nullptr, &unit, nullptr) == 0;) {
    if (dwarf_haspc(&unit, address) != 1) continue;
    Dwarf_Line* row = dwarf_getsrc_die(&unit, address);
    int line = 0;
    dwarf_lineno(row, &line);
    const SourceLine place = place_in_program(unit, dwarf_linesrc(row, nullptr, nullptr), line);
    return place.line != 0 ? place : inlining_call(unit, unit, address);
  }
  return {};
}

}  // namespace

std::map<const void*, SourceLine> source_lines_of(const std::set<const void*>& sites) {
  std::map<std::string, std::map<const void*, Dwarf_Addr>> calls_by_file;
  for (const void* site : sites) {
    // A site is the address after its call.
    if (const std::optional<CodeAddress> code = locate_code(site)) calls_by_file[code->file][site] = code->offset - 1;
  }
  std::map<const void*, SourceLine> places;
  for (const auto& [file, calls] : calls_by_file) {
    const int descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
    Dwarf* dwarf = dwarf_begin(descriptor, DWARF_C_READ);  // Null without debug information, which libdw accepts.
    for (const auto& [site, address] : calls) places[site] = source_line_at(dwarf, address);
    dwarf_end(dwarf);
    ::close(descriptor);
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
  static const std::string kSimulator = locate_code(&data_folder()).value_or(CodeAddress{}).file;
  std::array<void*, 32> stack{};
  std::vector<const void*> frames;
  std::string program;
  for (const void* frame : std::span(stack).first(::backtrace(stack.data(), stack.size()))) {
    const std::string file = locate_code(frame).value_or(CodeAddress{}).file;
    if (frames.empty() && (file.starts_with(toolkit_folder().string()) || file == kSimulator)) continue;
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
