// What a compiled file depends on: the files that were read, and those that would be read if they came to exist.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "simt/cuda/process.h"

namespace warpglass::simt::cuda {

/// The prerequisites in a Makefile rule as `-MD` writes it, and a rule made of such a list.
Words read_dependencies(std::string_view rule);
std::string write_dependencies(std::string_view target, const Words& files);

/// The folders in which a clang command looks for headers, whether or not they exist.
class HeaderSearch {
 public:
  explicit HeaderSearch(const Words& command);

  [[nodiscard]] bool is_system_header(const std::string& file) const;

  /// The paths that do not exist, and at which a new file could shadow one of `inputs` or satisfy a `__has_include`.
  /// Nothing if that cannot be told, as when a macro names the header that is asked for. `text` was compiled too.
  [[nodiscard]] std::optional<Words> absent_headers(const Words& inputs, std::string_view text = "") const;

 private:
  Words folders_;
  Words system_folders_;
};

}  // namespace warpglass::simt::cuda
