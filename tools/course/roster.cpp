#include "tools/course/roster.h"

#include <algorithm>
#include <fstream>
#include <set>

#include "simt/base/error.h"
#include "simt/base/text.h"
#include "tools/course/unpacker.h"
#include "tools/course/verdict.h"

namespace warpglass::course {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMostClassMib = 4096;
constexpr std::uint64_t kMostClassFiles = 200'000;

std::set<fs::path> entries_of(const fs::path& folder) {
  std::error_code error;
  const fs::directory_iterator listing(folder, error);
  if (error) fail(ErrorKind::Input, "cannot read the folder '{}': {}", folder.string(), error.message());
  std::set<fs::path> paths(begin(listing), end(listing));
  std::erase_if(paths, is_litter);
  return paths;
}

/// An archive of a folder, such as Gradescope's export, has that folder as its only entry.
fs::path unpack_class(const fs::path& archive, const fs::path& scratch) {
  Unpacker(kMostClassMib, kMostClassFiles).unpack(archive, scratch);
  const std::set<fs::path> top = entries_of(scratch);
  return top.size() == 1 && is_directory(*top.begin()) ? *top.begin() : scratch;
}

bool lies_in(const fs::path& inner, const fs::path& outer) {
  const fs::path relative = weakly_canonical(absolute(inner)).lexically_relative(weakly_canonical(absolute(outer)));
  return !relative.empty() && *relative.begin() != "..";
}

/// Also as a spreadsheet saves it again.
void require_earlier_grades(const fs::path& table) {
  std::string heading;
  if (!is_regular_file(table) || !std::getline(std::ifstream(table), heading)) return;
  if (heading.find("max_score") != std::string::npos) return;
  fail(ErrorKind::Input, "{} was not written by 'lesson grade', and would be replaced; choose another folder with -o",
       table.string());
}

void require_only_grades(const fs::path& folder) {
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder, missing)) {
    const fs::path name = entry.path().filename();
    if (entry.is_directory() || is_litter(name) || name == kGradesTable || name == kGradescopeFile) continue;
    fail(ErrorKind::Input, "the grades would go among handed-in work, such as {}; choose another folder with -o",
         entry.path().string());
  }
}

/// "alice" for alice.cu, alice.tar.gz and alice.cu.txt.
fs::path short_name(const fs::path& file) {
  const std::string inner = to_lower(file.stem().extension().string());
  return inner == ".tar" || inner == ".cu" ? file.stem().stem() : file.stem();
}

}  // namespace

bool is_litter(const fs::path& path) {
  const std::string name = to_lower(path.filename().string());
  return name.starts_with('.') || name == "__macosx" || name == "thumbs.db" || name == "desktop.ini";
}

Roster read_roster(const fs::path& handed_in, const fs::path& output, const fs::path& scratch) {
  const fs::path table = output / kGradesTable;
  const fs::path results = output / kResultsFolder;
  require_earlier_grades(table);
  if (lies_in(handed_in, results)) require_only_grades(results);

  const bool is_packed = names_archive(handed_in) && is_regular_file(handed_in);
  std::set<fs::path> paths = entries_of(is_packed ? unpack_class(handed_in, scratch) : handed_in);
  std::erase_if(paths, [&](const fs::path& path) {
    if (is_symlink(path) || !(lies_in(table, path) || lies_in(results, path))) return false;
    require_only_grades(path);
    return true;
  });
  if (paths.empty()) fail(ErrorKind::Input, "{} holds no submission", handed_in.string());

  Roster roster{.entries = {paths.begin(), paths.end()}};
  std::set<fs::path> taken;
  for (const fs::path& path : paths) taken.insert(path.filename());
  roster.names.resize(paths.size());
  // alice.cu is "alice" even beside alice.bak.
  for (const bool for_cuda : {true, false}) {
    for (std::size_t i = 0; i < paths.size(); ++i) {
      const fs::path& path = roster.entries[i];
      if ((to_lower(path.extension().string()) == ".cu") != for_cuda) continue;
      std::error_code unreadable;
      const bool shortens = !is_directory(path, unreadable) && taken.insert(short_name(path)).second;
      roster.names[i] = shortens ? short_name(path) : path.filename();
    }
  }
  return roster;
}

}  // namespace warpglass::course
