// The names under which the server is reached. A page of another site can make a browser send requests here, and can
// even point its own name at this machine, so a request under any other name is refused.
#pragma once

#include <set>
#include <string>

#include "tools/serve/http.h"

namespace warpglass::serve {

class Address {
 public:
  /// `url` is where a proxy shows the server, or empty. Throws ErrorKind::Input if it is no http or https address.
  Address(const std::string& host, const Listening& listening, const std::string& url);

  /// What users open. It ends in a slash.
  [[nodiscard]] const std::string& url() const { return url_; }
  /// Throws a Refusal unless the request's Host is ours, and its Origin too if it has one.
  void check(const Request& request) const;

 private:
  std::string url_;
  std::string origin_;
  std::set<std::string> names_{"localhost"};
  bool is_loopback_;
};

}  // namespace warpglass::serve
