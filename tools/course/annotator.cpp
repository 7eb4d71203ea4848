#include "tools/course/annotator.h"

#include <fmt/core.h>

#include <charconv>
#include <utility>

#include "simt/base/text.h"
#include "simt/instruments/profile/format.h"

namespace warpglass::course {
namespace {

constexpr std::size_t kLongestParagraph = 1000;
constexpr std::size_t kMostMarks = 100;

/// The number in "NAME:12:", or 0.
int line_after(std::string_view text, const std::string& name) {
  int line = 0;
  if (text.starts_with(name + ':')) std::from_chars(text.begin() + name.size() + 1, text.end(), line);
  return line;
}

}  // namespace

void Annotator::mark(const simt::SourceLine& place, std::string_view message, Mark::Severity severity,
                     std::optional<std::size_t> finding) const {
  if (marks.size() == kMostMarks || !submission.is_main_file(place.file) || submission.line(place).empty()) return;
  marks.push_back({place.line, severity, simt::printable(message, kLongestParagraph), finding});
}

std::string Annotator::at(const simt::SourceLine& place, std::string_view sentence) const {
  if (place.file.empty()) return paragraph(sentence);
  mark(place, sentence);
  return paragraph(fmt::format("{}:{}: {}", place.file, place.line, sentence)) + submission.quote(place);
}

std::vector<Mark> marks_of_errors(std::string_view messages, const std::string& name) {
  constexpr std::string_view kError = "error: ";
  constexpr std::string_view kIncluded = "In file included from ";
  std::vector<Mark> marks;
  int included_at = 0;
  std::string unplaced;  // An error elsewhere, until a note leads to the main file.
  for (const std::string_view text : split(messages, '\n')) {
    if (text.starts_with(' ')) continue;  // Quoted source.
    if (text.starts_with(kIncluded) && included_at == 0) included_at = line_after(text.substr(kIncluded.size()), name);
    int line = line_after(text, name);
    if (const std::size_t error = text.find(kError); error != std::string_view::npos) {
      unplaced = text.substr(error + kError.size());
      if (line == 0) line = included_at;
      included_at = 0;
    }
    if (line > 0 && !unplaced.empty()) marks.push_back({.line = line, .message = std::exchange(unplaced, "")});
  }
  return marks;
}

std::string paragraph(std::string_view text) {
  constexpr std::size_t kIndent = 8;
  const std::string indented = simt::wrapped(simt::printable(text, kLongestParagraph), kIndent);
  std::string lines;
  for (const std::string_view line : split(indented, '\n')) {
    if (!trim(line).empty()) lines.append(trim(line)).push_back('\n');
  }
  return lines;
}

}  // namespace warpglass::course
