#pragma once

#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "warpglass/simt_types.h"

namespace warpglass::simt::cuda {

/// A call of the runtime or driver API, by the program.
struct Call {
  std::string_view name;
  const void* site = nullptr;  ///< The address that it returns to.
  bool is_driver = false;
  bool has_per_thread_stream = false;  ///< Stream 0 is the calling thread's own.
};

/// From the code's DWARF. A site in code without line information gets an empty place.
std::map<const void*, SourceLine> source_lines_of(const std::set<const void*>& sites);

/// An address as the file that holds the code has it.
struct CodeAddress {
  std::string file;
  std::uintptr_t offset = 0;
};

std::optional<CodeAddress> locate_code(const void* address);

/// The return addresses on this thread's stack that follow those in our libraries, while they lie in one file.
std::vector<const void*> program_frames();

/// The program's line that has led here, or an empty place.
SourceLine current_program_line();

}  // namespace warpglass::simt::cuda
