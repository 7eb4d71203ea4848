#include "tools/serve/api.h"

#include <fmt/core.h>

namespace warpglass::serve {

std::string Call::text(const char* name) const {
  if (!arguments.contains(name) || !arguments[name].is_string())
    throw Refusal(Status::BadRequest, fmt::format("The request's JSON needs the text '{}'.", name));
  return arguments[name];
}

std::int64_t Call::number(const char* name) const {
  if (!arguments.contains(name) || !arguments[name].is_number_unsigned() || arguments[name] > INT64_MAX)
    throw Refusal(Status::BadRequest, fmt::format("The request's JSON needs the whole number '{}'.", name));
  return arguments[name];
}

const Offering& Call::offering() const {
  const Offering* found = find_offering(room.syllabus, text("lesson"));
  if (found == nullptr) throw Refusal(Status::NotFound, "There is no such lesson.");
  return *found;
}

}  // namespace warpglass::serve
