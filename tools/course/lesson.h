// A lesson, as its folder describes it. docs/teaching.md gives the format.
#pragma once

#include <filesystem>
#include <optional>

#include "tools/course/trial.h"
#include "warpglass/compare.h"

namespace warpglass::course {

struct Budget {
  std::string name;
  double points = 0;
  std::vector<std::string> metrics;  ///< Their sum is held to the bound.
  std::string kernel;                ///< Empty for all launches together.
  std::string advice;                ///< For a student who misses it.
  double bound = 0;
  bool is_floor = false;
  bool is_relative = false;  ///< The bound is a multiple of the solution's figure.
  bool is_required = false;  ///< Without it, nothing earns points.
  double solution = 0;       ///< Its figure, once it has run.

  [[nodiscard]] double limit() const { return is_relative ? bound * solution : bound; }
};

/// For one submission. The compiler and the simulation each have the time and the memory.
struct Limits {
  std::uint64_t seconds = 10;  ///< Of processor time, which does not depend on what else the machine does.
  std::uint64_t memory_mib = 1024;
  std::uint64_t instructions = 20'000'000;  ///< Warp instructions, over all launches of one build.
  std::uint64_t output_bytes = 256 << 10;
  std::size_t output_kept = 2000;  ///< In the verdict.

  /// As a clause.
  [[nodiscard]] std::string out_of_memory() const {
    return "it needs more than " + std::to_string(memory_mib) + " MiB of memory, the lesson's limit";
  }
};

struct Lesson {
  std::string name;
  std::filesystem::path folder;
  std::int64_t number = 0;
  std::string title;
  std::string question;
  std::string answer;
  std::vector<std::string> hints;

  simt::DeviceOptions device{.mode = simt::Mode::Timed, .checks = simt::Checks::All, .threads = 1};
  bool is_program = false;           ///< A submission has host code, and makes its own launches.
  bool has_solution = true;          ///< The playground has none, and so no results to be right.
  std::vector<Trial> trials;         ///< Budgets are measured on the last.
  std::vector<Trial> hidden_trials;  ///< A verdict says nothing of these but whether they went well.
  CompareOptions tolerance{.max_error_ratio = 0};
  double points_for_results = 1;
  double points_for_no_bugs = 1;
  std::vector<Budget> budgets;
  Limits limits;

  [[nodiscard]] std::filesystem::path page() const { return folder / "lesson.md"; }
  [[nodiscard]] std::filesystem::path starter() const { return folder / "starter.cu"; }
  [[nodiscard]] std::filesystem::path solution() const { return folder / "solution.cu"; }
  [[nodiscard]] std::filesystem::path hidden_sizes() const { return folder / "hidden.toml"; }
  /// What a packed lesson has in place of its solution.
  [[nodiscard]] std::filesystem::path expected() const { return folder / "expected.cbor"; }

  /// As students check it.
  [[nodiscard]] Lesson without_hidden_sizes() const;
};

inline constexpr const char* kLessonFile = "lesson.toml";

/// Throws ErrorKind::Input, naming the line and key of a mistake. Without `with_inputs` the arrays stay empty, and
/// hidden sizes are left out.
Lesson read_lesson(const std::filesystem::path& folder, bool with_inputs = true);

/// Runs any whole program once, and looks only for bugs.
Lesson playground();

/// Where the built-in lessons are, and the capstone's starters.
std::filesystem::path built_in_lessons();
std::filesystem::path capstone_starters();

/// The folder of a built-in lesson's name, or the folder that was given.
std::filesystem::path find_lesson(const std::string& name_or_folder);
/// The lessons in a folder of lessons, by number.
std::vector<Lesson> list_lessons(const std::filesystem::path& course);

}  // namespace warpglass::course
