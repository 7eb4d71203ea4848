#include "tools/serve/server.h"

#include <fmt/core.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>

#include "simt/base/files.h"
#include "simt/instruments/profile/format.h"
#include "tools/course/isolation.h"
#include "tools/course/sandbox.h"
#include "tools/serve/grader.h"
#include "tools/serve/site.h"
#include "workloads/data/input_file.h"

namespace warpglass::serve {

void run_server(const ServerOptions& options) {
  // Bad input is refused before a file is made.
  const std::vector<Offering> syllabus = read_syllabus(options.lessons);
  std::vector<Enrolment> roster;
  if (!options.roster.empty()) roster = read_class_list(workloads::read_text_file(options.roster), options.roster);
  boost::asio::io_context loop(1);
  std::optional<Site> site;
  const Listening listening =
      listen(loop, options.host, options.port, [&](const Request& request) { return site->respond(request); });
  const Address address(options.host, listening, options.url);

  Store store(options.data);
  store.enrol(roster);
  if (options.renews_link) store.renew_token(store.teacher().id);
  Grader grader(loop, syllabus, store, options.cores == 0 ? course::usable_cores() : options.cores);
  site.emplace(address, Classroom{syllabus, store, grader, address.url()});
  boost::asio::signal_set stop(loop, SIGINT, SIGTERM);
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) stop.add(SIGHUP);  // Under nohup it is ignored already.
  stop.async_wait([&](boost::system::error_code, int) { loop.stop(); });

  fmt::print(stderr, "Serving {} and a playground to {}, on port {}. All work is kept in {}.\n",
             simt::format_counted(syllabus.size() - 1, "lesson", "lessons"),
             listening.is_loopback ? "this machine" : "the network", listening.port, options.data);
  if (!course::sandbox_problem().empty())
    fmt::print(stderr, "The playground and lessons with host code are refused: {}\n", course::sandbox_problem());
  if (!listening.is_loopback && !address.url().starts_with("https"))
    fmt::print(stderr, "Without TLS, others on the network can read links and work. See serve.md in the manual.\n");
  fmt::print(stderr, "Ctrl-C stops it. This link is the teacher's, and its Class page has one for each student:\n");
  write_file("-", fmt::format("{}#token={}\n", address.url(), store.teacher().token));
  loop.run();
}

}  // namespace warpglass::serve
