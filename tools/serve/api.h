// What the page may ask. Each call is a POST to /api/NAME, with its arguments as a JSON object.
#pragma once

#include <span>

#include "tools/serve/http.h"
#include "tools/serve/rate_limit.h"
#include "tools/serve/store.h"
#include "tools/serve/syllabus.h"

namespace warpglass::serve {

class Grader;

struct Classroom {
  const std::vector<Offering>& syllabus;
  Store& store;
  Grader& grader;
  std::string url;
  RateLimit heavy_calls{10, std::chrono::seconds(2)};
};

struct Call {
  Classroom& room;
  Person caller;
  const std::string& body;
  nlohmann::json arguments;  ///< The body, if it is JSON.

  // These throw a Refusal if the argument is missing or wrong.
  [[nodiscard]] std::string text(const char* name) const;
  [[nodiscard]] std::int64_t number(const char* name) const;
  /// The argument `lesson`.
  [[nodiscard]] const Offering& offering() const;
};

struct Endpoint {
  std::string_view name;
  Json (*answer)(const Call& call);
};

/// For everyone, about their own work.
std::span<const Endpoint> student_endpoints();
std::span<const Endpoint> teacher_endpoints();

}  // namespace warpglass::serve
