// A teacher's roster: a name on each line, or a table as a spreadsheet or a learning platform saves it.
#pragma once

#include <string>
#include <vector>

namespace warpglass::serve {

struct Enrolment {
  std::string key;   ///< Tells students apart, from one roster to the next: an identifier, or else the name.
  std::string name;  ///< With the identifier in brackets, if there is one.
};

inline constexpr std::size_t kMostStudents = 2000;

/// `text` is as read_text_file gives it. Throws ErrorKind::Input, starting with `file`.
std::vector<Enrolment> read_class_list(const std::string& text, const std::string& file);

}  // namespace warpglass::serve
