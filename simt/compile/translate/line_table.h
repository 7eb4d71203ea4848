#pragma once

#include <map>
#include <vector>

#include "simt/ptx/module.h"

namespace warpglass::simt::lower {

/// The standard library's headers, NVIDIA's and ours.
bool is_library_header(std::string_view path);

/// Gives each instruction the user's line that its cost should land on.
class LineTable {
 public:
  LineTable(const ptx::Module& module, std::vector<SourceLine>& lines) : module_(module), lines_(lines) {}

  /// The innermost line of the user's that the instruction came from, if it has one.
  std::optional<std::uint32_t> line_of(const ptx::Instruction& instruction);

  /// The line that a function's first instructions take if they have none.
  std::uint32_t first_line_of(const ptx::Function& function);

 private:
  std::uint32_t intern(const std::string& file, int line);

  const ptx::Module& module_;
  std::vector<SourceLine>& lines_;
  std::map<SourceLine, std::uint32_t> indices_;
};

}  // namespace warpglass::simt::lower
