// Keeps a command from writing over its own inputs, over its other outputs, or over a file of another kind.
#pragma once

#include <filesystem>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "simt/base/file_kind.h"

namespace warpglass {

// These throw ErrorKind::Input, naming both uses of the file, in whichever order the two were claimed. Links and other
// spellings of a path are seen through. They do nothing unless a FileClaims lives.

/// Says that the file is read. read_file does so itself, so this is for what a compiler or another program reads.
void claim_input(const std::filesystem::path& path);

/// Says that another program gets this word, which may name a file that it reads or writes: "in.dat", "--from=in.dat".
void claim_argument(std::string_view word);

/// Says that the file will be written, and checks that it can be. `writer` starts the message: "--json".
/// The same writer may claim a file again.
void claim_output(std::string_view writer, const std::filesystem::path& path, FileKind kind);

/// Says that the file is read, and may be written back.
void claim_update(std::string_view writer, const std::filesystem::path& path, FileKind kind);

/// The claims of one command. While it lives, it takes the place of any earlier one.
class FileClaims {
 public:
  FileClaims();
  ~FileClaims();
  FileClaims(const FileClaims&) = delete;
  FileClaims& operator=(const FileClaims&) = delete;

  struct Output {
    std::string writer;
    std::filesystem::path path;
    bool is_update = false;
  };

  void add_input(const std::filesystem::path& path);
  void add_output(Output output, FileKind kind);

 private:
  FileClaims* earlier_;
  std::mutex mutex_;
  std::set<std::filesystem::path> inputs_;
  std::vector<Output> outputs_;
};

}  // namespace warpglass
