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

  [[nodiscard]] double score() const { return outcome == Outcome::Met ? points : 0; }
};

struct Verdict {
  std::vector<Criterion> criteria;  ///< Results, bugs, and then the budgets.
  std::optional<ErrorKind> stop;    ///< What kept it from running to the end.
  std::string message;              ///< About that.
  std::string printed;              ///< The start of what its kernels printed.
  std::string note;                 ///< For the teacher alone.

  [[nodiscard]] bool passed() const;
  [[nodiscard]] double score() const;
  [[nodiscard]] double most_score() const;
  /// "passed", "failed", "did not compile", ...
  [[nodiscard]] std::string_view status() const;
};

/// One criterion after another, with what explains each.
std::string criteria_text(const Verdict& verdict, Painter paint);

// The output of grading is kGradesTable, and kResultsFolder/NAME/kGradescopeFile for each submission.
inline constexpr const char* kGradesTable = "grades.csv";
inline constexpr const char* kResultsFolder = "submissions";
inline constexpr const char* kGradescopeFile = "results.json";

/// Gradescope's results.json.
std::string gradescope_json(const Verdict& verdict);
/// A row for each name.
std::string grades_csv(const std::vector<std::string>& names, const std::vector<Verdict>& verdicts);

/// For passing one between processes.
std::string to_bytes(const Verdict& verdict);
Verdict verdict_from_bytes(std::string_view bytes);

}  // namespace warpglass::course
