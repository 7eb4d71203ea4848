#include "simt/core/files.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>

#include "simt/core/error.h"

namespace warpglass {
namespace {

namespace fs = std::filesystem;
using OpenFile = std::unique_ptr<std::FILE, decltype(&std::fclose)>;

[[noreturn]] void cannot(std::string_view verb, const fs::path& path, int error) {
  fail(ErrorKind::Input, "cannot {} {}: {}", verb, path.string(), std::generic_category().message(error));
}

bool put_all(const fs::path& path, std::string_view contents) {
  const OpenFile file(std::fopen(path.c_str(), "wb"), std::fclose);
  return file && std::fwrite(contents.data(), 1, contents.size(), file.get()) == contents.size() &&
         std::fflush(file.get()) == 0 && (fsync(fileno(file.get())) == 0 || errno == EINVAL);
}

}  // namespace

std::string read_file(const fs::path& path) {
  const OpenFile file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) cannot("read", path, errno);
  std::string contents;
  std::array<char, 1 << 16> chunk;
  while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    contents.append(chunk.data(), count);
  }
  if (std::ferror(file.get()) != 0) cannot("read", path, errno);
  return contents;
}

void write_file(const fs::path& path, std::string_view contents) {
  std::error_code ignored;
  if (fs::is_other(path, ignored)) {  // Such as /dev/stdout, which must not be replaced.
    if (!put_all(path, contents)) cannot("write", path, errno);
    return;
  }
  const fs::path target = fs::exists(path, ignored) ? fs::canonical(path) : path;
  const fs::path partial = fmt::format("{}.{}.partial", target.string(), getpid());
  if (put_all(partial, contents) && std::rename(partial.c_str(), target.c_str()) == 0) return;
  const int error = errno;
  fs::remove(partial, ignored);
  cannot("write", path, error);
}

void check_writable(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) cannot("write", path, EISDIR);
  const fs::path written = fs::is_other(path, ignored) ? path : path.parent_path() / ".";
  if (access(written.c_str(), W_OK) != 0) cannot("write", path, errno);
}

}  // namespace warpglass
