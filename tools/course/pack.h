// A lesson to hand out: in place of its solution it has the solution's outputs and figures, and it has no hidden sizes.
#pragma once

#include "tools/course/lesson.h"

namespace warpglass::course {

/// Writes the packed lesson into `folder`, which is new, empty or an earlier pack. Returns the names of what it wrote.
std::vector<std::string> pack(Lesson lesson, const std::filesystem::path& folder);

bool is_packed(const Lesson& lesson);

/// Gives a packed lesson what its solution would have. Throws ErrorKind::Input if it was packed for other inputs or for
/// another device.
void read_expected(Lesson& lesson);

}  // namespace warpglass::course
