#pragma once

#include <string_view>

namespace warpglass {

/// A text file that cmake/Embed.cmake has built into the program.
struct EmbeddedFile {
  std::string_view name;  ///< Without its folder: "a100.toml".
  std::string_view text;
};

}  // namespace warpglass
