#include "tools/cli/commands.h"
#include "tools/course/lesson.h"
#include "tools/serve/server.h"

namespace warpglass::cli {

int serve_command(CommandLine& line) {
  serve::ServerOptions options;
  line.usage("[LESSONS] [OPTIONS]");
  line.epilogue(R"(LESSONS is a folder of lessons; by default, the built-in course.

Examples:
  warpglass serve                                       for yourself
  warpglass serve --roster class.csv --host 0.0.0.0     for a room
  warpglass serve --url https://gpu.example.edu/        behind a TLS proxy)");
  line.option("port", "N", options.port, "the port to listen on; 0 is any free one");
  line.option("host", "ADDRESS", options.host, "the address to listen on; 0.0.0.0 opens it to the network");
  line.option("url", "URL", options.url, "the address at which students reach it, if that is another");
  line.option("roster", "FILE", options.roster, "students to enrol: a name on each line, or a CSV");
  line.option("data", "FILE", options.data, "where links, work and grades are kept");
  line.option("threads", "N", options.cores, "attempts at a time; 0 is one for each core", 0, 256);
  line.flag("new-link", options.renews_link, "replace the teacher's link, so that the old one stops working");
  const std::vector<std::string> operands = line.parse(0, 1);
  options.lessons = operands.empty() ? course::built_in_lessons().string() : operands[0];
  serve::run_server(options);
  return 0;
}

}  // namespace warpglass::cli
