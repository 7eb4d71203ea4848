#include "simt/cuda/runtime/call_sites.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <link.h>
#include <unwind.h>

#include <map>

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
  const bool is_ours = file.filename() == "cuda_runtime.h" || file.string().starts_with(toolkit_folder().string()) ||
                       file.string().find("/include/c++/") != std::string::npos ||
                       file.string().starts_with("/usr/include/");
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

struct Origin {
  SourceLine place;
  bool is_inlined = false;  ///< From a toolkit's header, by the call at that place.
};

Origin origin_at(Dwarf* dwarf, Dwarf_Addr address) {
  // Each unit is asked, because clang writes no index of their addresses.
  Dwarf_Die unit;
  for (Dwarf_CU* next = nullptr; dwarf_get_units(dwarf, next, &next, nullptr, nullptr, &unit, nullptr) == 0;) {
    if (dwarf_haspc(&unit, address) != 1) continue;
    Dwarf_Line* row = dwarf_getsrc_die(&unit, address);
    int line = 0;
    dwarf_lineno(row, &line);
    const SourceLine place = place_in_program(unit, dwarf_linesrc(row, nullptr, nullptr), line);
    return place.line != 0 ? Origin{place} : Origin{inlining_call(unit, unit, address), true};
  }
  return {};
}

/// Remembers what a function gives. It is never destroyed, since the program's destructors may make calls.
template <class Key, class Find>
const auto& remembered(const Key& key, Find find) {
  static auto* const known = new std::map<Key, decltype(find())>;
  const auto found = known->find(key);
  return found != known->end() ? found->second : known->emplace(key, find()).first->second;
}

bool is_library(const std::string& file) {
  static const std::string& simulator = file_holding(&data_folder());
  const std::string_view name = std::string_view(file).substr(file.rfind('/') + 1);
  return file == simulator || file.starts_with(toolkit_folder().native()) || name.starts_with("libc.so") ||
         name.starts_with("libstdc++.so");
}

const Origin& origin_of(const void* site) {
  return remembered(site, [&] {
    const std::optional<CodeAddress> code = locate_code(site);
    if (!code) return Origin{};
    // It is null without debug information, which libdw accepts.
    Dwarf* dwarf = remembered(
        code->file, [&] { return dwarf_begin(::open(code->file.c_str(), O_RDONLY | O_CLOEXEC), DWARF_C_READ); });
    return origin_at(dwarf, code->offset - 1);  // A site is the address after its call.
  });
}

}  // namespace

const std::string& file_holding(const void* code) {
  return remembered(code, [&] { return locate_code(code).value_or(CodeAddress{}).file; });
}

const SourceLine& source_line_of(const void* site) { return origin_of(site).place; }

bool is_written_in_program(const void* site) { return origin_of(site).place.line != 0 && !origin_of(site).is_inlined; }

std::optional<CodeAddress> locate_code(const void* address) {
  Dl_info symbol;
  void* found = nullptr;
  if (::dladdr1(address, &symbol, &found, RTLD_DL_LINKMAP) == 0) return std::nullopt;
  const link_map& library = *static_cast<link_map*>(found);
  std::error_code removed;
  return CodeAddress{fs::canonical(*library.l_name != '\0' ? library.l_name : "/proc/self/exe", removed),
                     reinterpret_cast<std::uintptr_t>(address) - library.l_addr};
}

std::vector<const void*> call_stack() {
  std::vector<const void*> stack;
  const auto add_frame = [](_Unwind_Context* frame, void* to) {
    constexpr std::size_t kDeepest = 32;
    int has_faulted = 0;
    const std::uintptr_t address = _Unwind_GetIPInfo(frame, &has_faulted);
    auto& frames = *static_cast<std::vector<const void*>*>(to);
    // What returns from the signal is no part of the program, and on aarch64 it lies in no library either.
    if (has_faulted != 0 && !frames.empty()) frames.pop_back();
    frames.push_back(reinterpret_cast<const void*>(address + has_faulted));  // NOLINT(performance-no-int-to-ptr)
    return frames.size() < kDeepest ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(add_frame, &stack);
  return stack;
}

std::vector<const void*> program_frames(const std::vector<const void*>& stack) {
  std::vector<const void*> frames;
  for (const void* frame : stack) {
    if (frames.empty() && is_library(file_holding(frame))) continue;
    if (!frames.empty() && file_holding(frame) != file_holding(frames.front())) break;
    frames.push_back(frame);
  }
  return frames;
}

SourceLine program_line_among(const std::vector<const void*>& stack) {
  for (const void* frame : program_frames(stack)) {
    if (source_line_of(frame).line != 0) return source_line_of(frame);
  }
  return {};
}

}  // namespace warpglass::simt::cuda
