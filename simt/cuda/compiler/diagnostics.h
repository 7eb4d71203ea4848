// Reading a compiler's errors: by their places and numbers, and never by their wording.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "simt/cuda/compiler/tokens.h"
#include "simt/cuda/process.h"

namespace warpglass::simt::cuda {

struct CompilerError {
  int id = 0;                 ///< Clang's number for this kind of error; 0 without its log.
  std::vector<Place> places;  ///< Where it points, then where its notes do, such as into a macro.
  std::string heading;        ///< Its first line, after those that say how its file was included.
};

/// From "FILE:LINE:COLUMN: LEVEL: message", if the line has that form and that level.
std::optional<Place> place_of(std::string_view line, std::string_view level);

/// Flags that make clang also log its errors, with their numbers, to this file.
Words log_flags(const std::string& file);

std::vector<CompilerError> read_errors(std::string_view output, const std::string& log_file);

/// Throws ErrorKind::Compile. The message is `what`, then the tool's own output.
[[noreturn]] void fail_to_build(std::string_view what, std::string_view output);

}  // namespace warpglass::simt::cuda
