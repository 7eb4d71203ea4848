// Separate compilation: device code that uses functions and variables of another file.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass::simt::cuda {

/// Starts the PTX of a file that was compiled with -rdc.
inline constexpr std::string_view kRelocatableMark = "// relocatable\n";

using Renames = std::map<std::string, std::string, std::less<>>;

struct LinkedPtx {
  std::string text;
  std::vector<Renames> renames;  ///< For each module: its definitions whose names an earlier module had taken.
};

/// Joins modules that clang has written. Gives nothing if none of them needs another.
std::optional<LinkedPtx> link_ptx(std::span<const std::string_view> modules);

}  // namespace warpglass::simt::cuda
