// What a submission earned, and the forms in which students and teachers get it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "simt/base/terminal.h"
#include "warpglass/error.h"

namespace warpglass::course {

struct Criterion {
  enum class Outcome { NotReached, Met, Missed };

  std::string name;
  double points = 0;
  Outcome outcome = Outcome::NotReached;
  std::string detail;  ///< Whole lines.
  // Of a miss.
  std::string mistake;  ///< A phrase with nothing in it that is this student's own: "race".
  std::string reason;   ///< One line, with the size and the figures.

  [[nodiscard]] double score() const { return outcome == Outcome::Met ? points : 0; }
};

/// What an editor shows at a line of the main file.
struct Mark {
  enum class Severity { Error, Warning, Advice };

  int line = 0;
  Severity severity = Severity::Error;
  std::string message;
  std::optional<std::size_t> finding;  ///< Its index among the findings of the saved run, if it is in a kernel.
};

/// "error", "warning" or "advice"
std::string_view to_string(Mark::Severity severity);

struct Verdict {
  std::vector<Criterion> criteria;  ///< Results, bugs, and then the budgets. The playground has only bugs.
  std::optional<ErrorKind> stop;    ///< What kept it from running to the end.
  std::string message;              ///< About that.
  std::string printed;              ///< The start of what it printed.
  std::optional<int> exit_status;   ///< Of a whole program, as a shell would give it.
  std::vector<Mark> marks;
  std::size_t trial = 0;  ///< Of the saved run: the first with a bug, else with wrong results, else the last.
  std::string note;       ///< For the teacher alone.

  [[nodiscard]] bool has_run() const;
  [[nodiscard]] bool passed() const;
  [[nodiscard]] double score() const;
  [[nodiscard]] double most_score() const;
  /// "passed", "failed", "did not compile", ...
  [[nodiscard]] std::string_view status() const;
  /// The same for all who made the same mistake: "race", "wrong results", "missed: Loads are coalesced". Empty for a
  /// pass.
  [[nodiscard]] std::string mistake() const;
  /// Why it did not pass, in one line. Empty for a pass.
  [[nodiscard]] std::string reason() const;
};

/// One criterion after another, with what explains each.
std::string criteria_text(const Verdict& verdict, Painter paint);

// The output of grading is kGradesTable, and kResultsFolder/NAME/kGradescopeFile for each submission.
inline constexpr const char* kGradesTable = "grades.csv";
inline constexpr const char* kResultsFolder = "submissions";
inline constexpr const char* kGradescopeFile = "results.json";

/// Gradescope's results.json.
std::string gradescope_json(const Verdict& verdict);
/// For a CSV: quoted, and with an apostrophe before what a spreadsheet would take for a formula.
std::string text_cell(std::string_view text);
/// A row for each name.
std::string grades_csv(const std::vector<std::string>& names, const std::vector<Verdict>& verdicts);

/// For passing one between processes, and for keeping it. Later releases read what this one wrote.
std::string to_json(const Verdict& verdict);
/// Throws ErrorKind::Input if it is not a verdict, or is of a later format.
Verdict verdict_from_json(std::string_view text);

}  // namespace warpglass::course
