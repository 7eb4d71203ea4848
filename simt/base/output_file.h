#pragma once

#include <cstdio>
#include <filesystem>
#include <string_view>

namespace warpglass {

/// What write_file does, a piece at a time. Unless `finish` is called, a file that can be replaced stays as it was.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Never throws: `finish` reports a failure.
  void append(std::string_view text);
  /// Throws unless all the text is on disk, and still replaces nothing. It lets several files change together.
  void flush();
  void finish();

 private:
  std::filesystem::path path_;
  std::filesystem::path draft_;  ///< Empty when writing straight to a stream or pipe.
  std::FILE* file_ = nullptr;
  bool owned_ = false;
  int error_ = 0;
};

}  // namespace warpglass
