#include "tools/course/unpacker.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <fstream>
#include <memory>

#include "simt/base/error.h"
#include "simt/base/text.h"

namespace warpglass::course {
namespace {

namespace fs = std::filesystem;

/// Libarchive gives names in the thread's locale, and none at all if that cannot spell them.
class Utf8Locale {
 public:
  Utf8Locale() : own_(::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)), previous_(::uselocale(own_)) {}
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() {
    ::uselocale(previous_);
    if (own_ != nullptr) ::freelocale(own_);
  }

 private:
  locale_t own_;
  locale_t previous_;
};

class ArchiveReader {
 public:
  explicit ArchiveReader(const fs::path& file) : name_(file.filename()) {
    // Not all that libarchive knows: some filters start other programs, and some formats read other files.
    for (const auto support :
         {archive_read_support_format_zip, archive_read_support_format_tar, archive_read_support_format_7zip,
          archive_read_support_format_rar, archive_read_support_format_rar5, archive_read_support_filter_gzip,
          archive_read_support_filter_bzip2, archive_read_support_filter_xz, archive_read_support_filter_zstd}) {
      support(archive_.get());
    }
    check(archive_read_open_filename(archive_.get(), file.c_str(), buffer_.size()));
  }

  /// Null at the end.
  archive_entry* next_entry() {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) return nullptr;
    if (status != ARCHIVE_WARN) check(status);
    if (archive_entry_is_encrypted(entry) != 0) refuse("it needs a password");
    return entry;
  }

  /// The entry's next bytes; none at its end.
  std::string_view next_bytes() {
    const la_ssize_t count = archive_read_data(archive_.get(), buffer_.data(), buffer_.size());
    check(count);
    return {buffer_.data(), static_cast<std::size_t>(count)};
  }

  [[nodiscard]] fs::path relative_path(archive_entry* entry) const {
    const char* given = archive_entry_pathname(entry);
    if (given == nullptr) refuse("the name of one of its files cannot be read");
    std::string name = given;
    std::ranges::replace(name, '\\', '/');  // As Windows writes it.
    fs::path path = fs::path(name).relative_path().lexically_normal();
    if (!path.empty() && *path.begin() == "..") refuse(fmt::format("'{}' would lie outside its folder", name));
    return path;
  }

  [[noreturn]] void refuse(std::string_view why) const {
    fail(ErrorKind::Input, "{} cannot be unpacked: {}", name_, why);
  }

 private:
  void check(la_ssize_t status) const {
    if (status >= 0) return;
    const char* why = archive_error_string(archive_.get());
    refuse(why == nullptr ? "it is damaged" : trim(why));
  }

  std::string name_;
  Utf8Locale locale_;
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(), archive_read_free};
  std::array<char, 1 << 16> buffer_{};
};

fs::path unused_path(const fs::path& wanted) {
  fs::path path = wanted;
  for (int copy = 2; exists(path); ++copy) {
    path.replace_filename(fmt::format("{} ({}){}", wanted.stem().string(), copy, wanted.extension().string()));
  }
  return path;
}

}  // namespace

bool names_archive(const fs::path& file) {
  constexpr auto kExtensions =
      std::to_array<std::string_view>({".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".zst", ".7z", ".rar"});
  return std::ranges::count(kExtensions, to_lower(file.extension().string())) != 0;
}

void Unpacker::count(std::uint64_t files, std::uint64_t bytes, const fs::path& file) {
  files_ += files;
  bytes_ += bytes;
  if (files_ <= most_files_ && bytes_ <= most_mib_ << 20) return;
  fail(ErrorKind::Limit, "{} unpacks to more than the limit of {} MiB or {} files", file.filename().string(), most_mib_,
       most_files_);
}

void Unpacker::unpack(const fs::path& file, const fs::path& folder) {
  ArchiveReader reader(file);
  try {
    create_directories(folder);
    while (archive_entry* entry = reader.next_entry()) {
      const fs::path relative = reader.relative_path(entry);
      count(1, 0, file);
      if (archive_entry_filetype(entry) == AE_IFDIR || !relative.has_filename() || relative == ".") {
        create_directories(folder / relative);
        continue;
      }
      create_directories((folder / relative).parent_path());
      std::ofstream out(unused_path(folder / relative), std::ios::binary);
      for (std::string_view bytes; !(bytes = reader.next_bytes()).empty(); out << bytes) count(0, bytes.size(), file);
      if (!out.flush()) reader.refuse(fmt::format("'{}' cannot be written in the temporary folder", relative.string()));
    }
  } catch (const fs::filesystem_error& error) {
    reader.refuse(error.code().message());
  }
}

}  // namespace warpglass::course
