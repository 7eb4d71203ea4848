#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace warpglass::debug {

/// Source files, read when they are first needed.
class Sources {
 public:
  /// Relative names count from `folder`, wherever the program has gone since.
  explicit Sources(std::filesystem::path folder) : folder_(std::move(folder)) {}

  void add(const std::string& file, std::vector<std::string> lines) { files_[file] = std::move(lines); }
  /// Empty if the file cannot be read.
  const std::vector<std::string>& lines(const std::string& file);

 private:
  std::filesystem::path folder_;
  std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace warpglass::debug
