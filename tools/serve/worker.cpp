#include "tools/serve/worker.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/local/connect_pair.hpp>
#include <csignal>
#include <fstream>
#include <nlohmann/json.hpp>

#include "simt/base/files.h"
#include "tools/serve/examiner.h"

namespace warpglass::serve {
namespace {

// Attempts and outcomes pass through one file. Each side rings the other with a byte on the socket.
constexpr const char* kMessage = "message";

void post(const std::filesystem::path& folder, const nlohmann::json& message) {
  std::ofstream file(folder / kMessage, std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  nlohmann::json::to_cbor(message, file);
  file.close();
}

nlohmann::json collect(const std::filesystem::path& folder) {
  return nlohmann::json::from_cbor(read_file(folder / kMessage));
}

int work(int inherited_socket, const std::filesystem::path& folder, const std::vector<Offering>& syllabus) {
  // Nothing that a student's code runs under may hold the database or a connection.
  constexpr int kSocket = 3;
  ::dup2(inherited_socket, kSocket);
  ::fcntl(kSocket, F_SETFD, FD_CLOEXEC);
  ::closefrom(kSocket + 1);
  ::setpgid(0, 0);  // Ctrl-C is for the server, and must not become anyone's verdict.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_DFL);
  ::setpriority(PRIO_PROCESS, 0, ::getpriority(PRIO_PROCESS, 0) + 10);  // Pages come first.
  ::setenv("TMPDIR", folder.c_str(), 1);  // So that what a killed worker leaves is removed.

  Examiner examiner;
  for (char bell = 0; ::read(kSocket, &bell, 1) == 1;) {
    const nlohmann::json fields = collect(folder);
    const Attempt attempt{
        .lesson = fields[0], .is_check = fields[1], .device = fields[2], .step = fields[3], .source = fields[4]};
    const Outcome outcome = examiner.examine(*find_offering(syllabus, attempt.lesson), attempt);
    post(folder, nlohmann::json::array({to_json(outcome.verdict), outcome.figures, outcome.report}));
    if (::write(kSocket, &bell, 1) != 1) break;
  }
  return 0;
}

}  // namespace

Worker::Worker(boost::asio::io_context& loop, const std::vector<Offering>& syllabus) : socket_(loop) {
  boost::asio::local::stream_protocol::socket theirs(loop);
  boost::asio::local::connect_pair(socket_, theirs);
  process_.emplace([&] { return work(theirs.native_handle(), folder_.path(), syllabus); });
}

void Worker::start(const Attempt& attempt, std::function<void(std::optional<Outcome>)> done) {
  post(folder_.path(),
       nlohmann::json::array({attempt.lesson, attempt.is_check, attempt.device, attempt.step, attempt.source}));
  boost::system::error_code seen_by_the_read;
  socket_.send(boost::asio::buffer(&bell_, 1), 0, seen_by_the_read);
  socket_.async_receive(boost::asio::buffer(&bell_, 1),
                        [this, done = std::move(done)](boost::system::error_code error, std::size_t) {
                          if (error) return done(std::nullopt);
                          const nlohmann::json fields = collect(folder_.path());
                          done(Outcome{course::verdict_from_json(fields[0].get<std::string>()), fields[1], fields[2]});
                        });
}

}  // namespace warpglass::serve
