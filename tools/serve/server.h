// The course in a browser. One thread answers every request, and worker processes run the students' code.
#pragma once

#include <cstdint>
#include <string>

namespace warpglass::serve {

struct ServerOptions {
  std::string lessons;
  std::string host = "127.0.0.1";
  std::uint16_t port = 8000;
  std::string url;
  std::string roster;
  std::string data = "warpglass-class.sqlite";
  unsigned cores = 0;  ///< 0 is all of them.
  bool renews_link = false;
};

/// Prints the teacher's link, and returns after Ctrl-C or SIGTERM. Throws ErrorKind::Input if it cannot start.
void run_server(const ServerOptions& options);

}  // namespace warpglass::serve
