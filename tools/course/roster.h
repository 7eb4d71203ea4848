// The submissions of a class: everything in its folder or archive, whatever its form.
#pragma once

#include "tools/course/lesson.h"
#include "tools/course/submission.h"

namespace warpglass::course {

struct Roster {
  std::vector<std::filesystem::path> entries;  ///< In the order of their names' bytes.
  std::vector<std::string> names;              ///< Without the extension, unless that would make two alike.
};

/// Hidden files, and what macOS and Windows leave in folders and archives.
bool is_litter(const std::filesystem::path& path);

/// An archive is unpacked into the empty folder `scratch`. Leaves out litter and the grades in the folder `output`.
/// Throws ErrorKind::Input if those would go among a student's files, or replace a file that holds no grades of ours.
Roster read_roster(const std::filesystem::path& handed_in, const std::filesystem::path& output,
                   const std::filesystem::path& scratch);

/// Finds the file to grade. A lone file has no headers, since its neighbours are other students' work. Links are not
/// followed, and archives are unpacked into `scratch`. Throws an Error that says why if there is nothing to grade.
Submission read_entry(const std::filesystem::path& entry, const Lesson& lesson, const std::filesystem::path& scratch);

}  // namespace warpglass::course
