#include <algorithm>

#include "simt/base/error.h"
#include "simt/base/installation.h"
#include "simt/base/text.h"
#include "tools/course/lesson.h"

namespace warpglass::course {

namespace fs = std::filesystem;

Lesson playground() {
  Lesson lesson{.name = "playground", .title = "Playground", .is_program = true, .has_solution = false, .trials = {{}}};
  lesson.device.mode = simt::Mode::Sampled;
  lesson.limits.output_kept = 64 << 10;
  return lesson;
}

fs::path built_in_lessons() { return data_folder() / "lessons"; }
fs::path capstone_starters() { return data_folder() / "capstone"; }

fs::path find_lesson(const std::string& name_or_folder) {
  fs::path given = name_or_folder;
  const bool is_name = !given.empty() && !given.has_parent_path() && !name_or_folder.starts_with('.');
  fs::path built_in = built_in_lessons() / to_lower(name_or_folder);
  std::error_code missing;
  // A teacher's copy of a lesson may well keep its name, and must not be passed over.
  if (exists(given / kLessonFile, missing)) return given;
  if (is_name && exists(built_in / kLessonFile, missing)) return built_in;
  if (given.filename() == kLessonFile && exists(given, missing))
    return given.has_parent_path() ? given.parent_path() : ".";
  if (is_directory(given, missing))
    fail(ErrorKind::Input, "{} is not a lesson: it has no {}", name_or_folder, kLessonFile);

  const std::vector<Lesson> lessons = list_lessons(built_in_lessons());
  std::vector<std::string_view> names(lessons.size());
  std::ranges::transform(lessons, names.begin(), &Lesson::name);
  fail(ErrorKind::Input, "unknown lesson '{}'{}\nA lesson is a folder, or a name that 'warpglass lesson list' shows.",
       name_or_folder, suggestion(name_or_folder, names));
}

std::vector<Lesson> list_lessons(const fs::path& course) {
  std::error_code error;
  if (exists(course / kLessonFile, error)) return {read_lesson(course, false)};
  std::vector<Lesson> lessons;
  for (const fs::path& folder : fs::directory_iterator(course, error)) {
    if (exists(folder / kLessonFile, error)) lessons.push_back(read_lesson(folder, false));
  }
  if (lessons.empty()) fail(ErrorKind::Input, "{} holds no folder with a {}", course.string(), kLessonFile);
  std::ranges::sort(lessons, {}, [](const Lesson& lesson) { return std::tie(lesson.number, lesson.name); });
  return lessons;
}

}  // namespace warpglass::course
