#include "tools/course/submission.h"

#include <boost/algorithm/string/replace.hpp>

#include "simt/base/error.h"
#include "simt/base/text.h"
#include "simt/instruments/profile/format.h"
#include "workloads/data/input_file.h"

namespace warpglass::course {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t kLargestSource = 1 << 20;
constexpr std::size_t kMostHeaders = 64;

/// Messages call it `name`, since it may lie in a temporary folder.
std::string read_source(const fs::path& file, const std::string& name) try {
  std::error_code not_regular;
  if (const std::uintmax_t bytes = file_size(file, not_regular); !not_regular && bytes > kLargestSource) {
    fail(ErrorKind::Input, "{} is larger than the limit of 1 MiB", file.string());
  }
  return workloads::read_text_file(file);
} catch (const Error& error) {
  throw Error(error.kind(), boost::replace_first_copy(std::string(error.what()), file.string(), name));
}

bool stays_inside(const fs::path& relative) {
  return !relative.empty() && relative.is_relative() && *relative.begin() != "..";
}

/// The names in `#include "NAME"`. One that this misses is simply not there when the compiler looks for it.
std::vector<std::string> quoted_includes(std::string_view text) {
  std::vector<std::string> names;
  for (const std::string_view line : split(text, '\n')) {
    const std::string_view directive = trim(line);
    if (!directive.starts_with('#') || !trim(directive.substr(1)).starts_with("include")) continue;
    const std::vector<std::string_view> parts = split(directive, '"');
    if (parts.size() >= 2) names.emplace_back(parts[1]);
  }
  return names;
}

void read_headers(Submission& submission, std::string_view text, const fs::path& subfolder, const fs::path& folder,
                  const fs::path& forbidden) {
  for (const std::string& name : quoted_includes(text)) {
    const fs::path header = (subfolder / name).lexically_normal();
    if (!stays_inside(header) || submission.headers.contains(header)) continue;
    std::error_code missing;
    const fs::path real = canonical(folder / header, missing);
    if (!is_regular_file(real, missing) || !stays_inside(real.lexically_relative(folder))) continue;
    if (equivalent(real, forbidden, missing)) continue;
    if (submission.headers.size() == kMostHeaders) {
      fail(ErrorKind::Input, "{} includes more than {} files of its own", submission.name, kMostHeaders);
    }
    read_headers(submission, submission.headers[header] = read_source(real, header), header.parent_path(), folder,
                 forbidden);
  }
}

}  // namespace

bool Submission::is_main_file(const std::string& file) const {
  return fs::path(file).lexically_normal() == fs::path(name).lexically_normal();
}

std::string_view Submission::source(const std::string& file) const {
  if (is_main_file(file)) return text;
  const auto header = headers.find((subfolder / file).lexically_normal());
  return header == headers.end() ? std::string_view() : header->second;
}

std::string Submission::line(const simt::SourceLine& place) const {
  const std::vector<std::string_view> lines = split(source(place.file), '\n');
  return place.line < 1 || place.line > std::ssize(lines) ? "" : std::string(trim(lines[place.line - 1]));
}

std::string Submission::quote(const simt::SourceLine& place) const {
  constexpr std::size_t kMostColumns = 150;
  constexpr std::size_t kMargin = 18;
  const std::string lines = simt::wrapped(simt::printable(line(place), kMostColumns), kMargin);
  std::string quoted;
  for (const std::string_view part : split(lines, '\n')) {
    if (!part.empty())
      quoted += fmt::format("{:>7} | {}\n", quoted.empty() ? std::to_string(place.line) : "", trim(part));
  }
  return quoted;
}

Submission read_submission(const fs::path& file, std::string name, const fs::path& folder, const fs::path& forbidden) {
  Submission submission{.name = std::move(name)};
  submission.text = read_source(file, submission.name);
  if (trim(submission.text).empty()) fail(ErrorKind::Input, "{} is empty", submission.name);
  if (folder.empty()) return submission;
  submission.subfolder = canonical(absolute(file).parent_path()).lexically_relative(canonical(folder));
  read_headers(submission, submission.text, submission.subfolder, canonical(folder), forbidden);
  return submission;
}

}  // namespace warpglass::course
