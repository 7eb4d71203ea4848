// Decides who may have what. No part of a request ever becomes the name of a file.
#pragma once

#include <map>

#include "tools/serve/address.h"
#include "tools/serve/api.h"

namespace warpglass::serve {

class Site {
 public:
  Site(Address address, Classroom room);

  /// Throws a Refusal.
  Response respond(const Request& request);

 private:
  Response respond_to_call(const Request& request, std::string_view name);
  Response respond_with_report(const std::string& key);

  Address address_;
  Classroom room_;
  std::map<std::string, Response> page_files_;  // By path. They hold nothing of any class, and need no token.
  RateLimit calls_{60, std::chrono::milliseconds(100)};
};

}  // namespace warpglass::serve
