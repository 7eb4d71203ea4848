// One press of Run or Check, and what came of it.
#pragma once

#include <cstdint>
#include <string>

#include "tools/course/verdict.h"

namespace warpglass::serve {

struct Attempt {
  std::int64_t id = 0;
  std::int64_t person = 0;
  std::string lesson;
  bool is_check = false;  ///< A check is graded. A run has no budgets and no hidden sizes.
  std::string device;     ///< Of a run; empty for the lesson's own.
  std::string step;       ///< The block that the Step view shows, as --step takes it.
  std::string source;
};

struct Outcome {
  course::Verdict verdict;
  std::string figures;  ///< The run's JSON, with only what comparing it needs. Empty if nothing ran.
  std::string report;   ///< The page, deflated. Likewise.
};

}  // namespace warpglass::serve
