// What a student hands in.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "warpglass/simt_types.h"

namespace warpglass::course {

/// Source text, read once. Messages quote from here and never from the disk, since `#line` can name any file.
struct Submission {
  std::string name;  ///< Of the main file, as messages show it.
  std::string text;
  std::filesystem::path subfolder;             ///< Of the main file, within the submission's folder.
  std::map<std::string, std::string> headers;  ///< By their paths within that folder.
  std::string note;                            ///< For the teacher: which of several files this is.

  [[nodiscard]] bool is_main_file(const std::string& file) const;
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

}  // namespace warpglass::course
