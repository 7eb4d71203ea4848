#include "simt/cuda/compiler/diagnostics_brief.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "simt/base/text.h"
#include "simt/cuda/compiler/dependencies.h"
#include "simt/cuda/compiler/diagnostics.h"
#include "simt/cuda/toolkit.h"

namespace warpglass::simt::cuda {
namespace {

/// A line such as "a.cu:9:3: note: text", with those around it.
struct Message {
  std::string includes;  ///< "In file included from ...", before it.
  Place place;           ///< Of line 0 if it has none. Then `text` is the whole line.
  std::string_view level;
  std::string text;
  std::string excerpt;  ///< The quoted source, after it.
};

/// An error or a warning, then its notes.
using Diagnostic = std::vector<Message>;

Message parse_message(std::string_view line) {
  for (const std::string_view level : {"error", "fatal error", "warning", "note"}) {
    if (const std::optional<Place> place = place_of(line, level)) {
      const std::string marker = fmt::format(":{}: {}: ", place->column, level);
      return {.place = *place, .level = level, .text = std::string(line.substr(line.find(marker) + marker.size()))};
    }
  }
  return {.text = std::string(line)};
}

/// "2 errors generated when compiling for sm_80." Such a count is not that of the messages that are left.
bool is_count_of_messages(std::string_view line) {
  return line.starts_with("fatal error: too many errors") ||
         (line.find(" generated") != std::string_view::npos && line.find(':') == std::string_view::npos &&
          !line.starts_with(' '));
}

std::vector<Diagnostic> parse_diagnostics(std::string_view output) {
  std::vector<Diagnostic> diagnostics;
  std::string includes;
  for (const std::string_view line : split(output, '\n')) {
    if (line.empty() || is_count_of_messages(line)) continue;
    if (line.starts_with("In file included from ")) {
      includes += fmt::format("{}\n", line);
    } else if (line.starts_with(' ') && !diagnostics.empty()) {
      diagnostics.back().back().excerpt += fmt::format("{}\n", line);
    } else {
      Message message = parse_message(line);
      message.includes = std::exchange(includes, "");
      if (diagnostics.empty() || (message.level != "note" && !line.starts_with("note: "))) diagnostics.emplace_back();
      diagnostics.back().push_back(std::move(message));
    }
  }
  return diagnostics;
}

bool is_in_library(const Message& message) {
  const std::string& file = message.place.file;
  if (file == "<scratch space>" || file == "<built-in>" || file.starts_with(toolkit_folder().string() + '/'))
    return true;
  if (!file.starts_with('/')) return false;
  static const HeaderSearch kSystem({clang_program(), "-x", "c++"});
  return kSystem.is_system_header(file);
}

std::string text_of(const Message& message) {
  if (message.place.line == 0) return fmt::format("{}{}\n{}", message.includes, message.text, message.excerpt);
  const auto& [file, line, column] = message.place;
  return fmt::format("{}{}:{}:{}: {}: {}\n{}", message.includes, file, line, column, message.level, message.text,
                     message.excerpt);
}

/// "no known conversion from 'int' to 'int *' for 1st argument", in three parts around the parameter's type.
struct Conversion {
  std::string_view before, parameter, after;
};

std::optional<Conversion> conversion_in(std::string_view reason) {
  const std::size_t to = reason.find(" to '");
  const std::size_t end = reason.rfind(" for ");
  if (!reason.starts_with("no known conversion") || to == std::string_view::npos || end == std::string_view::npos ||
      end < to)
    return std::nullopt;
  return Conversion{reason.substr(0, to + 4), reason.substr(to + 4, end - to - 4), reason.substr(end)};
}

/// Why the first overload, which clang takes for the nearest, does not fit. Those that fail only by another type of
/// the same parameter add their types.
std::string nearest_reason(const std::vector<std::string_view>& reasons) {
  const std::optional<Conversion> nearest = conversion_in(reasons.front());
  if (!nearest || nearest->after.find(';') != std::string_view::npos) return std::string(reasons.front());
  if (nearest->parameter == "'void **'" && nearest->before.ends_with("*' to "))
    return fmt::format("{}; take the address of the argument with &", reasons.front());
  std::vector<std::string_view> types;
  for (const std::string_view reason : reasons) {
    const std::optional<Conversion> other = conversion_in(reason);
    if (other && other->before == nearest->before && other->after == nearest->after &&
        std::ranges::count(types, other->parameter) == 0)
      types.push_back(other->parameter);
  }
  return fmt::format("{}{}{}", nearest->before, join_words(types), nearest->after);
}

/// The library's overloads in a line or two, which stand at the call.
std::string overload_notes(const Diagnostic& diagnostic, const Place& call) {
  constexpr std::size_t kMostOverloads = 16;  // Beyond that, as for `operator<<`, none is near.
  std::vector<std::string_view> reasons;
  std::string_view quoted;
  for (const Message& note : std::span(diagnostic).subspan(1)) {
    const std::size_t colon = note.text.find(": ");
    if (!is_in_library(note) || !note.text.starts_with("candidate") || colon == std::string::npos) continue;
    reasons.push_back(std::string_view(note.text).substr(colon + 2));
    quoted = std::string_view(note.excerpt).substr(0, note.excerpt.find('\n'));
  }
  if (reasons.empty() || reasons.size() > kMostOverloads) return "";
  std::string notes = text_of({.place = call, .level = "note", .text = nearest_reason(reasons)});
  const std::string_view declaration = trim(quoted.substr(quoted.find('|') + 1));
  if (reasons.size() == 1 && declaration.ends_with(");") && declaration.find("__") == std::string_view::npos)
    notes += text_of({.place = call, .level = "note", .text = fmt::format("it is declared as {}", declaration)});
  return notes;
}

std::vector<Message> own_notes(const Diagnostic& diagnostic) {
  constexpr std::size_t kMostNotes = 6;
  std::vector<Message> notes;
  for (const Message& note : std::span(diagnostic).subspan(1)) {
    if (note.place.line != 0 && !is_in_library(note) && notes.size() < kMostNotes) notes.push_back(note);
  }
  return notes;
}

/// `blamed` has the program's places to which errors have moved. One mistake can break a template in many places, so
/// only the first is told.
std::string brief_text(const Diagnostic& diagnostic, std::vector<Place>& blamed) {
  const Message& head = diagnostic.front();
  if (head.level == "warning" && is_in_library(head)) return "";  // The program can do nothing about it.
  std::vector<Message> notes = own_notes(diagnostic);
  std::string text;
  if (!is_in_library(head) || (notes.empty() && blamed.empty())) {
    text = text_of(head) + overload_notes(diagnostic, head.place);
  } else {
    // The program's line that asked for the template, or else its macro or declaration that the library tripped over.
    auto cause = std::ranges::find_if(notes, [](const Message& note) { return note.text.ends_with("requested here"); });
    if (cause == notes.end()) cause = notes.begin();
    if (notes.empty() || std::ranges::count(blamed, cause->place) != 0) return "";
    blamed.push_back(cause->place);
    const std::string origin = fmt::format("this line leads to the error, which is in {}:{}",
                                           std::filesystem::path(head.place.file).filename().string(), head.place.line);
    text = text_of({cause->includes, cause->place, head.level, head.text, cause->excerpt}) +
           text_of({.place = cause->place, .level = "note", .text = origin});
    notes.erase(cause);
  }
  for (const Message& note : notes) text += text_of(note);
  return text;
}

}  // namespace

std::string brief_diagnostics(std::string_view output) {
  if (!environment("WARPGLASS_FULL_ERRORS").empty()) return std::string(output);
  std::string text;
  std::vector<Place> blamed;
  for (const Diagnostic& diagnostic : parse_diagnostics(output)) text += brief_text(diagnostic, blamed);
  return text;
}

}  // namespace warpglass::simt::cuda
