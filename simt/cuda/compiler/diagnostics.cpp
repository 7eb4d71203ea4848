#include "simt/cuda/compiler/diagnostics.h"

#include <charconv>
#include <optional>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/base/text.h"

namespace warpglass::simt::cuda {
namespace {

/// Takes ":NUMBER" off the end of the text.
std::optional<int> take_last_number(std::string_view& text) {
  const std::size_t colon = text.rfind(':');
  int number = 0;
  if (colon == std::string_view::npos) return std::nullopt;
  const auto [end, error] = std::from_chars(text.begin() + colon + 1, text.end(), number);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  text = text.substr(0, colon);
  return number;
}

/// The log is a property list, with one key or value to a line.
std::vector<int> logged_error_ids(const std::string& log_file) {
  const std::string log = std::filesystem::exists(log_file) ? read_file(log_file) : "";
  std::vector<int> ids;
  std::string_view key;
  bool is_error = false;
  bool has_place = false;
  for (const std::string_view line : split(log, '\n')) {
    const std::size_t first = line.find('>') + 1;
    const std::string_view value = line.substr(first, line.rfind('<') - first);
    if (key == "level") is_error = value.ends_with("error"), has_place = false;
    if (key == "column") has_place = true;
    if (key == "ID" && is_error && has_place) std::from_chars(value.begin(), value.end(), ids.emplace_back());
    key = trim(line).starts_with("<key>") ? value : "";
  }
  return ids;
}

}  // namespace

std::optional<Place> place_of(std::string_view line, std::string_view level) {
  const std::size_t end = line.find(fmt::format(": {}: ", level));
  if (end == std::string_view::npos || line.starts_with(' ')) return std::nullopt;  // Quoted source is indented.
  std::string_view place = line.substr(0, end);
  const std::optional<int> column = take_last_number(place);
  const std::optional<int> number = take_last_number(place);
  return column && number ? std::optional(Place{std::string(place), *number, *column}) : std::nullopt;
}

Words log_flags(const std::string& file) { return {"-Xclang", "-diagnostic-log-file", "-Xclang", file}; }

std::vector<CompilerError> read_errors(std::string_view output, const std::string& log_file) {
  const std::vector<int> ids = logged_error_ids(log_file);
  std::vector<CompilerError> errors;
  std::string includes;
  bool follows_error = false;
  for (const std::string_view line : split(output, '\n')) {
    std::optional<Place> place = place_of(line, "error");
    if (!place) place = place_of(line, "fatal error");
    if (place) {
      const int id = errors.size() < ids.size() ? ids[errors.size()] : 0;
      errors.push_back({id, {*place}, includes + std::string(line)});
      follows_error = true;
    } else if (place_of(line, "warning")) {
      follows_error = false;
    } else if (const std::optional<Place> noted = place_of(line, "note"); noted && follows_error) {
      errors.back().places.push_back(*noted);
    }
    includes = line.ends_with(':') && !line.starts_with(' ') ? fmt::format("{}{}\n", includes, line) : "";
  }
  return errors;
}

void fail_to_build(std::string_view what, std::string_view output) {
  fail(ErrorKind::Compile, "{}\n{}", what, trim(output));
}

}  // namespace warpglass::simt::cuda
