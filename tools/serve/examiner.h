// Turns an attempt into its outcome, as `lesson grade` would. It runs in a worker, never in the server.
#pragma once

#include <map>

#include "tools/serve/attempt.h"
#include "tools/serve/syllabus.h"

namespace warpglass::serve {

class Examiner {
 public:
  Outcome examine(const Offering& offering, const Attempt& attempt);

 private:
  /// Runs the solution the first time.
  const course::Lesson& learnt(const Offering& offering);

  std::map<std::string, course::Lesson> learnt_;
};

/// For a failure that is not the student's.
Outcome server_failure(const Offering& offering);

}  // namespace warpglass::serve
