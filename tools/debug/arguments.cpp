#include "tools/debug/arguments.h"

#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "simt/base/error.h"
#include "simt/base/text.h"

namespace warpglass::debug {
namespace {

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}
int line_number(std::string_view text) { return static_cast<int>(parse_count("a line number", text, 1, INT_MAX / 2)); }

std::string_view unquoted(std::string_view text) {
  const bool is_quoted = text.size() >= 2 && text.front() == text.back() && text.find_first_of("'\"") == 0;
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

Location ptx_location(const Session& session, int line) {
  const auto has_it = [&](const auto& unit) { return unit->instruction_lines.contains(line); };
  if (!session.units.empty() && std::ranges::none_of(session.units, has_it)) {
    fail(ErrorKind::Input, "no instruction starts on line {} of the PTX; 'disassemble' gives their lines", line);
  }
  return {.ptx_line = line};
}

Location line_location(const Session& session, const simt::SourceLine& typed) {
  bool knows_file = false;
  for (const auto& unit : session.units) {
    if (const auto line = unit->line_with_code(typed)) return {.file = line->file, .line = line->line};
    if (typed.file.ends_with(".ptx") && names_file(typed.file, unit->name)) return ptx_location(session, typed.line);
    knows_file |= unit->has_file(typed.file);
  }
  if (knows_file) {
    fail(ErrorKind::Input,
         "{}:{} is in no kernel or device function that the program uses; the debugger does not stop in host code",
         typed.file, typed.line);
  }
  if (session.knows_all_code()) fail(ErrorKind::Input, "the program has no device code from a file '{}'", typed.file);
  return {.file = typed.file, .line = typed.line};
}

Location function_location(const Session& session, std::string_view name) {
  Location location{.function = std::string(name)};
  if (source_of(session, location)) return location;
  if (name == "kernel" || name == "launch") return {};
  if (!session.knows_all_code()) return location;
  std::vector<std::string_view> names;
  for (const auto& unit : session.units) std::ranges::copy(unit->function_names(), std::back_inserter(names));
  fail(ErrorKind::Input, "no kernel or device function is named '{}'{}", name,
       name == "main" ? "; the debugger does not stop in host code, but 'start' stops in the first kernel"
                      : suggestion(name, names));
}

}  // namespace

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find_first_of(" \t"));
  text = trim(text.substr(word.size()));
  return word;
}

Format take_format(std::string_view& text) {
  if (!text.starts_with('/')) return 0;
  const std::string_view word = take_word(text);
  if (word.size() != 2 || word.find_first_of("xduotcf") != 1) {
    fail(ErrorKind::Input, "'{}' is not a format; there are /x, /d, /u, /o, /t, /c and /f", word);
  }
  return word[1];
}

std::uint64_t parse_times(std::string_view text) {
  return text.empty() ? 1 : parse_count("the count", text, 1, INT_MAX);
}

std::map<std::string, Coordinates> parse_coordinates(std::string_view text) {
  constexpr auto kLevels = std::to_array<std::string_view>({"block", "warp", "thread", "lane"});
  std::string spaced(text);
  std::ranges::replace_if(spaced, [](char letter) { return letter == '(' || letter == ')' || letter == ','; }, ' ');
  std::map<std::string, Coordinates> levels;
  for (std::string_view rest = trim(spaced); !rest.empty();) {
    const std::string_view level = kLevels.at(parse_choice("the word before the numbers", take_word(rest), kLevels));
    Coordinates& numbers = levels[std::string(level)];
    while (rest.find_first_of("-0123456789") == 0) numbers.push_back(parse_count(level, take_word(rest)));
    const bool has_axes = level == "block" || level == "thread";
    if (numbers.empty() || numbers.size() > (has_axes ? 3 : 1)) {
      fail(ErrorKind::Input, "'{}' needs a number{}", level, has_axes ? ", or X,Y or X,Y,Z" : "");
    }
  }
  return levels;
}

std::string coordinates_text(const Coordinates& coordinates) {
  return coordinates.size() == 1 ? std::to_string(coordinates[0]) : fmt::format("({})", fmt::join(coordinates, ", "));
}

std::string current_file(const Session& session) {
  if (!session.next_listed.file.empty()) return session.next_listed.file;
  const std::optional<simt::SourceLine> first = source_of(session, {});
  return first ? first->file : "";
}

Location parse_location(Session& session, std::string_view text) {
  text = unquoted(text);
  if (text.starts_with('*')) return ptx_location(session, line_number(trim(text.substr(1))));
  if (text.starts_with("kernel ")) text = trim(text.substr(text.find(' ')));
  if (text.empty() || (text.find_first_of("+-") == 0 && is_number(text.substr(1)))) {
    simt::SourceLine here = session.launch().thread().selected_frame().code->where;
    if (!text.empty()) here.line += (text[0] == '+' ? 1 : -1) * line_number(text.substr(1));
    return line_location(session, here);
  }
  if (is_number(text)) return line_location(session, {current_file(session), line_number(text)});
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || text.substr(0, colon).ends_with(':')) return function_location(session, text);
  const std::string_view after = text.substr(colon + 1);
  if (!is_number(after)) return function_location(session, after);
  return line_location(session, {std::string(unquoted(text.substr(0, colon))), line_number(after)});
}

std::string location_text(const Location& location) {
  if (location.ptx_line != 0) return fmt::format("line {} of the PTX", location.ptx_line);
  if (location.line == 0) return location.function.empty() ? "the start of a kernel" : location.function;
  return location.file.empty() ? fmt::format("line {}", location.line)
                               : fmt::format("{}:{}", location.file, location.line);
}

std::optional<simt::SourceLine> source_of(const Session& session, const Location& location) {
  if (location.line != 0) return simt::SourceLine{location.file, location.line};
  for (const auto& unit : session.units) {
    if (auto line = location.function.empty() ? unit->first_line() : unit->find_function(location.function))
      return line;
  }
  return std::nullopt;
}

}  // namespace warpglass::debug
