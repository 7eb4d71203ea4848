#pragma once

#include <cstdint>
#include <optional>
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
  bool is_own = false;                 ///< One of the runtime's threads makes it, not the program.
  std::uint32_t correlation = 0;       ///< The number that a profiler within the program has given it.
};

/// From the code's DWARF. A site in code without line information, or in a header of the toolkit or the system, gets
/// an empty place.
const SourceLine& source_line_of(const void* site);
/// Whether that line makes the call itself, and not through a library such as Thrust.
bool is_written_in_program(const void* site);

/// An address as the file that holds the code has it.
struct CodeAddress {
  std::string file;
  std::uintptr_t offset = 0;
};

std::optional<CodeAddress> locate_code(const void* address);

/// Empty if there is none.
const std::string& file_holding(const void* code);

/// The return addresses on this thread's stack. In a signal handler, the faulting instruction is among them as if it
/// were a call.
std::vector<const void*> call_stack();

/// Those that follow the ones in our libraries and the system's, while they lie in one file.
std::vector<const void*> program_frames(const std::vector<const void*>& stack = call_stack());

/// The program's line that has led to such a stack, or an empty place.
SourceLine program_line_among(const std::vector<const void*>& stack);

}  // namespace warpglass::simt::cuda
