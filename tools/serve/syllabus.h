// The lessons that a server offers, and its playground.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "tools/course/lesson.h"

namespace warpglass::serve {

inline constexpr std::string_view kPlayground = "playground";

/// Read once, so that every student sees the same while the server runs.
struct Offering {
  course::Lesson lesson;
  std::string page;  ///< As HTML, with any tags of the lesson's own escaped.
  std::string starter;
  std::int64_t version = 0;  ///< A checksum of the files that decide its grades.

  [[nodiscard]] bool is_graded() const { return lesson.name != kPlayground; }
};

/// In order, with the playground last. Throws ErrorKind::Input.
std::vector<Offering> read_syllabus(const std::filesystem::path& course);

/// Null if there is none of that name.
const Offering* find_offering(const std::vector<Offering>& syllabus, std::string_view name);

}  // namespace warpglass::serve
