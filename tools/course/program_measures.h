// What a budget can hold a whole program to, beside its kernels' metrics: how it uses the link, the streams and memory.
// Each figure comes from the run's JSON.
#pragma once

#include <span>

#include "simt/instruments/profile/json.h"
#include "tools/course/annotator.h"
#include "tools/course/lesson.h"

namespace warpglass::course {

/// A figure, and the lines that it comes from.
struct Tally {
  double total = 0;
  std::map<simt::SourceLine, double> by_line;
};

struct ProgramMeasure {
  std::string_view name;
  Tally (*tally)(const simt::Json& run);
  std::string_view meaning;  ///< For a student who missed a budget on it.
  bool is_of_time = false;
};

std::span<const ProgramMeasure> program_measures();
/// Null for any other name.
const ProgramMeasure* find_program_measure(std::string_view name);

// These throw ErrorKind::Input if the run lacks what they need.
double program_figure(const simt::Json& run, const Budget& budget);
std::string explain_program_budget(const Annotator& annotator, const simt::Json& run, const Budget& budget);

}  // namespace warpglass::course
