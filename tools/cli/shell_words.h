#pragma once

#include <boost/algorithm/string/replace.hpp>
#include <string>

namespace warpglass::cli {

/// The text as one word of a shell's command.
inline std::string shell_quoted(const std::string& text) {
  return "'" + boost::replace_all_copy(text, "'", "'\\''") + "'";
}

}  // namespace warpglass::cli
