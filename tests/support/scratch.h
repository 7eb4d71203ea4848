#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>

#include "simt/base/files.h"

namespace warpglass::testing {

/// An empty folder that is removed with everything in it.
class Scratch {
 public:
  Scratch() {
    std::string pattern = std::filesystem::temp_directory_path() / "warpglass-test-XXXXXX";
    folder_ = mkdtemp(pattern.data());
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(folder_); }

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] std::string path(std::string_view name) const { return folder_ / name; }

  /// Writes a file in the folder, and returns its path.
  std::string file(std::string_view name, std::string_view contents) const {
    write_file(path(name), contents);
    return path(name);
  }

 private:
  std::filesystem::path folder_;
};

}  // namespace warpglass::testing
