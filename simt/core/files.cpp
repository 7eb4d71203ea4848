#include "simt/core/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

#include "simt/core/error.h"

namespace warpglass {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void fail_on_file(std::string_view action, const fs::path& path, int code = errno) {
  fail(ErrorKind::Input, "cannot {} '{}': {}", action, path.string(), std::generic_category().message(code));
}

/// Our own output if that is where the path leads. Opening it anew would overwrite what was already printed.
std::FILE* standard_stream(const fs::path& path) {
  if (path == "-") return stdout;
  struct stat named = {};
  if (::stat(path.c_str(), &named) != 0) return nullptr;
  for (std::FILE* stream : {stdout, stderr}) {
    struct stat open = {};
    if (::fstat(fileno(stream), &open) == 0 && open.st_dev == named.st_dev && open.st_ino == named.st_ino)
      return stream;
  }
  return nullptr;
}

bool is_special(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

/// The file at the end of any links, which need not exist yet.
fs::path link_target(fs::path path) {
  constexpr int kMostLinks = 40;
  std::error_code ignored;
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, ignored); ++links) {
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  return path;
}

void write_all(std::FILE* file, const fs::path& path, std::string_view contents) {
  const bool written = file != nullptr && std::fwrite(contents.data(), 1, contents.size(), file) == contents.size();
  if (!written || std::fflush(file) != 0) fail_on_file("write", path);
}

}  // namespace

std::string read_file(const fs::path& path, std::size_t most_bytes) {
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) fail_on_file("read", path);
  std::error_code not_regular;
  const std::uintmax_t size = fs::file_size(path, not_regular);
  const std::size_t expected = not_regular ? 0 : size;

  std::string contents;
  std::array<char, 1 << 16> chunk{};
  while (std::feof(file.get()) == 0) {
    const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get());
    if (std::ferror(file.get()) != 0) fail_on_file("read", path);
    if (expected > most_bytes || contents.size() + count > most_bytes) {
      fail(ErrorKind::Input, "cannot read '{}': it is larger than the limit of {} bytes", path.string(), most_bytes);
    }
    if (contents.empty()) contents.reserve(expected);
    contents.append(chunk.data(), count);
  }
  return contents;
}

void write_file(const fs::path& path, std::string_view contents) {
  check_writable(path);
  if (std::FILE* stream = standard_stream(path)) {
    write_all(stream, path, contents);
    return;
  }
  if (is_special(path)) {
    write_all(File(std::fopen(path.c_str(), "wbe")).get(), path, contents);
    return;
  }
  const fs::path target = link_target(path);
  const fs::path draft = target.parent_path() / fmt::format(".warpglass-{}.tmp", ::gettid());
  std::error_code ignored;
  try {
    fs::remove(draft, ignored);
    const File file(std::fopen(draft.c_str(), "wbxe"));
    if (!file) fail_on_file("write", path);
    if (fs::exists(target, ignored)) fs::permissions(draft, fs::status(target, ignored).permissions(), ignored);
    write_all(file.get(), path, contents);
    if (::fsync(fileno(file.get())) != 0 || std::rename(draft.c_str(), target.c_str()) != 0)
      fail_on_file("write", path);
  } catch (const Error&) {
    fs::remove(draft, ignored);
    throw;
  }
}

bool is_standard_output(const fs::path& path) { return standard_stream(path) == stdout; }

void check_writable(const fs::path& path) {
  if (standard_stream(path) != nullptr) return;
  if (path.empty()) fail_on_file("write", path, ENOENT);
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) fail_on_file("write", path, EISDIR);
  if (::access(path.c_str(), W_OK) != 0 && errno != ENOENT) fail_on_file("write", path);
  if (is_special(path)) return;
  if (::access((link_target(path).parent_path() / ".").c_str(), W_OK | X_OK) != 0) fail_on_file("write", path);
}

}  // namespace warpglass
