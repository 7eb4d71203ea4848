#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass::simt::cuda {

using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Null-terminated, for exec. It points into `words`.
std::vector<char*> to_argv(const Words& words);

/// A tool that runs in the background, with its standard output and error kept together. No shell is involved.
class Process {
 public:
  struct Result {
    bool succeeded = false;
    std::string output;
    bool has_crashed =
        false;  ///< It ended by a signal, or with another status than the 1 of a tool that reports errors.
  };

  /// Searches the PATH. Throws ErrorKind::Input if the program cannot be started.
  explicit Process(const Words& command);
  /// Ends the tool if it is still running.
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  /// Sends all of the tool's standard input, then waits for it to end.
  Result finish(std::string_view input = "");

 private:
  pid_t id_ = 0;
  int input_ = -1;
  int output_ = -1;
};

/// An empty folder that is removed with everything in it.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// A name in the folder that has not been used.
  std::string new_file(std::string_view suffix);

 private:
  std::filesystem::path path_;
  unsigned files_ = 0;
};

}  // namespace warpglass::simt::cuda
