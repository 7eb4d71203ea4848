// What a student hands in, and how it is compiled so that it sees nothing else.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "warpglass/simt_types.h"

#include "simt/cuda/compiler/compiler.h"

namespace warpglass::course {

/// Source text, read once. Messages quote from here and never from the disk, since `#line` can name any file.
struct Submission {
  std::string name;  ///< Of the main file, as messages show it.
  std::string text;
  std::filesystem::path subfolder;             ///< Of the main file, within the submission's folder.
  std::map<std::string, std::string> headers;  ///< By their paths within that folder.
  std::string note;                            ///< For the teacher: which of several files this is.

  /// Empty unless the file is its own.
  [[nodiscard]] std::string_view source(const std::string& file) const;
  /// Without its indentation; empty if there is no such line.
  [[nodiscard]] std::string line(const simt::SourceLine& place) const;
  /// "     12 | out[i] = 0;\n", or nothing.
  [[nodiscard]] std::string quote(const simt::SourceLine& place) const;
};

/// Reads the file, and the headers that it names in quotes if they lie in `folder` and are not `forbidden`. With an
/// empty `folder` it has no headers.
Submission read_submission(const std::filesystem::path& file, std::string name, const std::filesystem::path& folder,
                           const std::filesystem::path& forbidden);

/// Runs clang on a virtual file system that holds the submission, the standard headers and nothing else.
class SealedCompiler {
 public:
  /// Asks clang where the standard headers are.
  explicit SealedCompiler(const simt::DeviceOptions& device);

  /// Gives PTX: device code only, with `appendix` after the main file. `scratch` is an empty folder. Throws
  /// ErrorKind::Compile, Unsupported or Limit. It changes the environment and the current directory, so it needs a
  /// process to itself.
  [[nodiscard]] std::string compile(const Submission& submission, std::string_view appendix,
                                    const std::filesystem::path& scratch) const;

 private:
  simt::cuda::CompileOptions options_;
  std::vector<std::filesystem::path> header_folders_;
};

}  // namespace warpglass::course
