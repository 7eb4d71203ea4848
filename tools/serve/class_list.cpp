#include "tools/serve/class_list.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <map>
#include <optional>

#include "simt/base/error.h"
#include "simt/base/text.h"
#include "simt/instruments/profile/format.h"
#include "workloads/data/csv.h"

namespace warpglass::serve {
namespace {

using Cells = std::vector<std::string>;

constexpr std::size_t kLongestName = 200;
constexpr const char* kNoBreakSpace = "\xC2\xA0";
// Rows that are no student. Canvas puts the first below its header.
constexpr auto kOtherRows = std::to_array<std::string_view>({"points possible", "total", "```", ""});

/// The cells of each row by its line. Spaces belong to names, and never separate cells.
std::map<std::size_t, Cells> rows_of(const std::string& text, const std::string& file) {
  const workloads::Csv csv(text, file);
  const std::vector<std::string_view> lines = split(text, '\n');
  std::map<std::size_t, Cells> rows;
  for (std::size_t row = 0; row < csv.rows(); ++row) {
    Cells& cells = rows[csv.line(row)];
    if (csv.separator() == ' ' && csv.cells_in(row) > 1) {
      cells.emplace_back(trim(lines[csv.line(row) - 1]));
    } else {
      for (std::size_t column = 0; column < csv.cells_in(row); ++column) cells.emplace_back(csv.cell(row, column));
    }
  }
  return rows;
}

/// The column of the first of `headings` that the row has, whatever its letter case, spaces and punctuation.
std::optional<std::size_t> column_of(const Cells& row, std::initializer_list<std::string_view> headings) {
  const auto letters_of = [](const std::string& cell) {
    std::string letters = to_lower(cell);
    std::erase_if(letters, [](char letter) { return std::string_view(" _-.:").find(letter) != std::string::npos; });
    return letters;
  };
  for (const std::string_view heading : headings) {
    if (const auto found = std::ranges::find(row, heading, letters_of); found != row.end()) return found - row.begin();
  }
  return std::nullopt;
}

struct Columns {
  explicit Columns(const Cells& row)
      : name(column_of(row, {"fullname", "studentname", "name", "student", "names", "students"})),
        first_name(column_of(row, {"firstname", "givenname", "forename", "first"})),
        last_name(column_of(row, {"lastname", "familyname", "surname", "last"})),
        identifier(column_of(row, {"email", "emailaddress", "username", "sisloginid", "login", "netid", "studentid",
                                   "idnumber", "id"})) {}

  [[nodiscard]] bool are_named() const { return name || identifier || (first_name && last_name); }

  std::optional<std::size_t> name, first_name, last_name, identifier;
};

struct Student {
  std::string name;
  std::string identifier;
};

Student under_header(const Cells& row, const Columns& columns) {
  const auto cell = [&](std::optional<std::size_t> column) {
    return column && *column < row.size() ? row[*column] : "";
  };
  // Beside a surname, a column called "Name" is the first name, and beside a first name it is the surname.
  const bool is_split = columns.first_name || columns.last_name;
  const std::string name = is_split ? cell(columns.first_name ? columns.first_name : columns.name) + ' ' +
                                          cell(columns.last_name ? columns.last_name : columns.name)
                                    : cell(columns.name);
  return {std::string(trim(name)), cell(columns.identifier)};
}

Student without_header(Cells row) {
  Student student;
  std::erase(row, "");
  const auto email = std::ranges::find_if(row, [](const auto& cell) { return cell.find('@') != std::string::npos; });
  if (email != row.end()) {
    student.identifier = *email;
    row.erase(email);
  }
  student.name = fmt::to_string(fmt::join(row, ", "));
  return student;
}

}  // namespace

std::vector<Enrolment> read_class_list(const std::string& text, const std::string& file) {
  const std::map<std::size_t, Cells> rows = rows_of(boost::replace_all_copy(text, kNoBreakSpace, " "), file);
  const auto header = std::ranges::find_if(rows, [](const auto& row) { return Columns(row.second).are_named(); });
  const bool has_header = header != rows.end();
  std::vector<Enrolment> students;
  std::map<std::string, std::size_t> lines_by_key;
  for (auto row = has_header ? std::next(header) : rows.begin(); row != rows.end(); ++row) {
    const auto& [line, cells] = *row;
    const auto [name, identifier] = has_header ? under_header(cells, Columns(header->second)) : without_header(cells);
    const std::string key = to_lower(identifier.empty() ? name : identifier);
    if (std::ranges::count(kOtherRows, key) != 0) continue;
    if (const auto [first, is_new] = lines_by_key.emplace(key, line); !is_new) {
      fail(ErrorKind::Input, "{}:{}: '{}' is also on line {}. A column of e-mail addresses tells namesakes apart.",
           file, line, simt::printable(key, kLongestName), first->second);
    }
    const bool has_both = !name.empty() && !identifier.empty();
    students.push_back({key, simt::printable(has_both ? fmt::format("{} ({})", name, identifier) : name + identifier)});
    if (students.back().name.size() > kLongestName)
      fail(ErrorKind::Input, "{}:{}: this is too long for a name. Put one student on each line.", file, line);
    if (students.size() > kMostStudents) fail(ErrorKind::Input, "{} has more than {} students", file, kMostStudents);
  }
  if (students.empty()) fail(ErrorKind::Input, "{} names no student", file);
  return students;
}

}  // namespace warpglass::serve
