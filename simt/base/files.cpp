#include "simt/base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

#include "simt/base/error.h"
#include "simt/base/file_claims.h"
#include "simt/base/output_file.h"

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

}  // namespace

std::string read_file(const fs::path& path, std::size_t most_bytes) {
  claim_input(path);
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

OutputFile::OutputFile(fs::path path)
    : path_(std::move(path)), file_(standard_stream(path_)), owned_(file_ == nullptr) {
  check_writable(path_);
  if (!owned_) return;
  std::error_code ignored;
  if (is_special(path_)) {
    file_ = std::fopen(path_.c_str(), "wbe");
  } else {
    static std::atomic<unsigned> drafts = 0;
    draft_ = link_target(path_).parent_path() / fmt::format(".warpglass-{}-{}.tmp", ::getpid(), drafts++);
    fs::remove(draft_, ignored);
    file_ = std::fopen(draft_.c_str(), "wbxe");
  }
  if (file_ == nullptr) fail_on_file("write", path_);
  if (!draft_.empty() && fs::exists(path_, ignored))
    fs::permissions(draft_, fs::status(path_, ignored).permissions(), ignored);
}

OutputFile::~OutputFile() {
  if (owned_) std::fclose(file_);
  std::error_code ignored;
  if (!draft_.empty()) fs::remove(draft_, ignored);
}

void OutputFile::append(std::string_view text) {
  if (error_ == 0 && std::fwrite(text.data(), 1, text.size(), file_) != text.size()) error_ = errno;
}

void OutputFile::flush() {
  if (error_ == 0 && (std::fflush(file_) != 0 || (!draft_.empty() && ::fsync(fileno(file_)) != 0))) error_ = errno;
  if (error_ != 0) fail_on_file("write", path_, error_);
}

void OutputFile::finish() {
  flush();
  if (!draft_.empty() && std::rename(draft_.c_str(), link_target(path_).c_str()) != 0) fail_on_file("write", path_);
  draft_.clear();
}

void write_file(const fs::path& path, std::string_view contents) {
  OutputFile file(path);
  file.append(contents);
  file.finish();
}

bool is_replaced_whole(const fs::path& path) { return standard_stream(path) == nullptr && !is_special(path); }

bool is_same_file(const fs::path& first, const fs::path& second) {
  std::error_code unknown;
  const auto on_disk = [](const fs::path& path) { return path == "-" ? fs::path("/dev/stdout") : path; };
  if (fs::exists(on_disk(first), unknown)) {
    return fs::is_regular_file(on_disk(first), unknown) && fs::equivalent(on_disk(first), on_disk(second), unknown);
  }
  const fs::path one = link_target(first);
  const fs::path other = link_target(second);
  return one.filename() == other.filename() &&
         fs::equivalent(one.parent_path() / ".", other.parent_path() / ".", unknown);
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
