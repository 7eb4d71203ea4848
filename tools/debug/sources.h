#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "warpglass/simt_types.h"

namespace warpglass::debug {

/// Source files, read when they are first needed.
class Sources {
 public:
  /// Relative names count from `folder`, wherever the program has gone since.
  explicit Sources(std::filesystem::path folder) : folder_(std::move(folder)) {}

  void add(const std::string& file, std::vector<std::string> lines) { files_[file] = std::move(lines); }
  /// Empty if the file cannot be read.
  const std::vector<std::string>& lines(const std::string& file);
  /// "float", if `__shared__ float name[...]` is the last such declaration up to that line, or else the first after it.
  /// Empty if the file has none.
  std::string shared_element_type(const simt::SourceLine& where, std::string_view name);

 private:
  std::filesystem::path folder_;
  std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace warpglass::debug
