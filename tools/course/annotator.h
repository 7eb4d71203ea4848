// Points at a submission's lines, both in the text of an explanation and for an editor.
#pragma once

#include "tools/course/submission.h"
#include "tools/course/verdict.h"

namespace warpglass::course {

struct Annotator {
  const Submission& submission;
  std::vector<Mark>& marks;

  /// Does nothing unless the place is in the main file.
  void mark(const simt::SourceLine& place, std::string_view message, Mark::Severity severity = Mark::Severity::Error,
            std::optional<std::size_t> finding = {}) const;
  /// "FILE:LINE: SENTENCE", and the line itself. It also marks the line.
  [[nodiscard]] std::string at(const simt::SourceLine& place, std::string_view sentence) const;
};

/// From what the compiler said. An error in a header is marked where the file `name` led to it.
std::vector<Mark> marks_of_errors(std::string_view messages, const std::string& name);

/// Wrapped so that it fits the page when it stands under a criterion.
std::string paragraph(std::string_view text);

}  // namespace warpglass::course
