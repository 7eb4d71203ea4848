// Finds the file to grade in what one student handed in.
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/base/text.h"
#include "tools/course/roster.h"
#include "tools/course/unpacker.h"

namespace warpglass::course {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMostUnpackedMib = 256;
constexpr std::uint64_t kMostUnpackedFiles = 20'000;
constexpr unsigned kMostNestedArchives = 3;

/// The likeliest to be the kernel's file come first.
enum class FileKind : std::uint8_t { Cuda, OtherSource, Text, NoSource };

FileKind kind_of(const fs::path& file) {
  constexpr auto kSources =
      std::to_array<std::string_view>({".cuh", ".cuda", ".cpp", ".cc", ".cxx", ".c", ".h", ".hpp"});
  const std::string name = to_lower(file.filename().string());
  const std::string extension = fs::path(name).extension();
  if (extension == ".cu") return FileKind::Cuda;
  if (name.ends_with(".cu.txt") || std::ranges::count(kSources, extension) != 0) return FileKind::OtherSource;
  return extension == ".txt" || extension.empty() ? FileKind::Text : FileKind::NoSource;
}

struct Candidate {
  fs::path file;
  fs::path folder;    ///< Its headers lie within this.
  std::string shown;  ///< "work.zip/src/scan.cu"
};

class MainFileSearch {
 public:
  MainFileSearch(const Lesson& lesson, fs::path scratch) : lesson_(lesson), scratch_(std::move(scratch)) {}

  /// Archives in it are opened only if it has no .cu file of its own.
  void add_folder(const fs::path& folder, const fs::path& shown, unsigned depth) {
    std::set<fs::path> files;
    for (auto entry = fs::recursive_directory_iterator(folder); entry != fs::end(entry); ++entry) {
      if (is_litter(entry->path())) {
        entry.disable_recursion_pending();
      } else if (is_regular_file(entry->symlink_status())) {
        files.insert(entry->path());
      }
    }
    const bool has_cuda = std::ranges::count(files, FileKind::Cuda, kind_of) != 0;
    for (const fs::path& file : files) {
      const fs::path name = shown / file.lexically_relative(folder);
      if (!has_cuda && names_archive(file)) {
        add_archive(file, name, depth);
      } else {
        candidates_.push_back({file, folder, name});
      }
    }
  }

  void add_archive(const fs::path& file, const fs::path& shown, unsigned depth) {
    if (depth == kMostNestedArchives)
      fail(ErrorKind::Limit, "its archives are nested more than {} deep, the limit", kMostNestedArchives);
    const fs::path folder = scratch_ / fmt::format("archive-{}", ++archives_);
    unpacker_.unpack(file, folder);
    add_folder(folder, shown, depth + 1);
  }

  Submission read() {
    if (candidates_.empty()) fail(ErrorKind::Input, "it holds no file");
    const auto kind = [](const Candidate& each) { return kind_of(each.file); };
    const FileKind best = kind(std::ranges::min(candidates_, {}, kind));
    if (best == FileKind::NoSource) fail(ErrorKind::Input, "it holds no source file, only {}", listing());
    prefer([&](const Candidate& each) { return kind(each) == best; });
    const std::size_t choices = candidates_.size();
    const std::string all = listing();

    prefer([&](const Candidate& each) { return !same_bytes(each.file, lesson_.starter()); });
    prefer([&](const Candidate& each) {
      return to_lower(each.file.filename().string()).starts_with(to_lower(lesson_.name) + '.');
    });
    const Candidate& chosen = candidates_.front();
    if (!std::ranges::all_of(candidates_, [&](const Candidate& each) { return same_bytes(each.file, chosen.file); })) {
      fail(ErrorKind::Input, "it must hold one {}.cu, or just one .cu file; it holds {}", lesson_.name, listing());
    }
    Submission submission = read_submission(chosen.file, chosen.file.filename(), chosen.folder, lesson_.solution());
    if (choices > 1) submission.note = fmt::format("graded {}, of {}", chosen.shown, all);
    return submission;
  }

 private:
  /// Drops the others, unless that would leave none.
  template <class Test>
  void prefer(Test test) {
    if (std::ranges::any_of(candidates_, test)) std::erase_if(candidates_, std::not_fn(test));
  }

  static bool same_bytes(const fs::path& first, const fs::path& second) {
    std::error_code missing;
    return first == second || (file_size(first) == file_size(second, missing) && read_file(first) == read_file(second));
  }

  [[nodiscard]] std::string listing() const {
    constexpr std::size_t kMostListed = 5;
    std::vector<std::string> names(std::min(candidates_.size(), kMostListed));
    std::ranges::transform(std::span(candidates_).first(names.size()), names.begin(), &Candidate::shown);
    if (names.size() < candidates_.size())
      names.push_back(fmt::format("and {} more", candidates_.size() - names.size()));
    return fmt::format("{}", fmt::join(names, ", "));
  }

  const Lesson& lesson_;
  fs::path scratch_;
  Unpacker unpacker_{kMostUnpackedMib, kMostUnpackedFiles};
  unsigned archives_ = 0;
  std::vector<Candidate> candidates_;
};

}  // namespace

Submission read_entry(const fs::path& entry, const Lesson& lesson, const fs::path& scratch) {
  const fs::file_status status = symlink_status(entry);
  MainFileSearch search(lesson, scratch);
  if (is_directory(status)) {
    search.add_folder(entry, {}, 0);
  } else if (!is_regular_file(status)) {
    fail(ErrorKind::Input, "it is a link or a special file, which is not followed");
  } else if (names_archive(entry)) {
    search.add_archive(entry, {}, 0);
  } else if (kind_of(entry) == FileKind::NoSource) {
    fail(ErrorKind::Input, "{} is neither a source file nor an archive", entry.filename().string());
  } else {
    return read_submission(entry, entry.filename(), {}, {});
  }
  return search.read();
}

}  // namespace warpglass::course
