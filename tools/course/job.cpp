#include "tools/course/job.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <fstream>

#include "simt/base/error.h"
#include "simt/instruments/profile/format.h"
#include "tools/course/descriptor.h"
#include "tools/course/sandbox.h"

namespace warpglass::course {
namespace {

namespace fs = std::filesystem;
using simt::cuda::Words;
using simt::cuda::operator+;  // NOLINT(misc-unused-using-decls)

constexpr std::size_t kLongestStream = 32 << 20;
constexpr rlim_t kMostOpenFiles = 256;
constexpr int kKilledStatus = 128 + SIGKILL;  // By the limit on processor time.

void lower_limit(decltype(RLIMIT_CPU) resource, rlim_t most) {
  const rlimit limit{most, most};
  ::setrlimit(resource, &limit);  // Fails only where a lower limit holds already.
}

/// A pipe from the program, and what has come through it.
struct Stream {
  explicit Stream(std::size_t most) : Stream(most, new_pipe()) {}

  void drain() {
    std::array<char, 1 << 16> piece;
    for (ssize_t count = 0; !overflows() && (count = ::read(from.number(), piece.data(), piece.size())) > 0;)
      text.append(piece.data(), count);
  }
  [[nodiscard]] bool overflows() const { return text.size() > most_bytes; }

  std::size_t most_bytes;
  Descriptor from;
  Descriptor to;
  std::string text;

 private:
  Stream(std::size_t most, std::array<int, 2> ends) : most_bytes(most), from(ends[0]), to(ends[1]) {
    ::fcntl(from.number(), F_SETFL, O_NONBLOCK);
    ::fchmod(to.number(), S_IWUSR | S_IWGRP | S_IWOTH);  // The program opens it again, maybe as another user.
  }

  static std::array<int, 2> new_pipe() {
    std::array ends{-1, -1};
    std::ignore = ::pipe2(ends.data(), O_CLOEXEC);
    return ends;
  }
};

/// Does what the sandbox does, in an ordinary folder.
Words enter_folder(const Job& job, const JobFiles& links, const fs::path& folder) {
  fs::current_path(folder);
  JobFiles files = job.inputs;
  files[kProgramFile] = job.program;
  for (const auto& [name, bytes] : files) {
    create_directories((folder / name).parent_path());
    std::ofstream(name, std::ios::binary) << bytes;
  }
  fs::permissions(kProgramFile, fs::perms::owner_all);
  for (const auto& [name, target] : links) {
    create_directories((folder / name).parent_path());
    fs::create_symlink(target, name);
  }
  for (const auto& [name, value] : job.environment) ::setenv(name.c_str(), value.c_str(), 1);
  return Words{fmt::format("./{}", kProgramFile)} + job.arguments;
}

class Supervisor {
 public:
  explicit Supervisor(const Job& job) : job_(job), printed_(job.limits.output_bytes) {
    for (const auto& [name, bytes] : job.outputs) outputs_.emplace(name, Descriptor::holding(bytes));
    for (const std::string& name : job.streams) streams_.emplace(name, kLongestStream);
  }

  JobResult run() {
    const simt::cuda::TemporaryFolder folder;
    JobResult result;
    simt::cuda::Process program([&] { return become_program(folder.path()); });
    result.limit = watch(program.id());
    if (!result.limit.empty()) ::kill(program.id(), SIGKILL);
    const auto [status, signal] = program.wait();
    if (signal == SIGINT) fail(ErrorKind::Interrupted, "interrupted");
    result.status = status;
    if (result.limit.empty() && status == kKilledStatus)
      result.limit = fmt::format("it was still running after {} seconds, the lesson's limit", job_.limits.seconds);
    if (status == 128 + SIGXFSZ)
      result.limit = fmt::format("it wrote a file of more than {} MiB, the limit", largest_file() >> 20);
    result.printed = std::move(printed_.text);
    for (const auto& [name, file] : outputs_) result.files[name] = file.contents(largest_file());
    for (auto& [name, stream] : streams_) result.files[name] = std::move(stream.text);
    return result;
  }

 private:
  /// That is an array of the lesson's, unless they are all small.
  [[nodiscard]] std::uint64_t largest_file() const { return std::max(job_.largest_output, kSandboxDiskBytes); }

  [[nodiscard]] int become_program(const fs::path& folder) const try {
    ::dup2(Descriptor(::open("/dev/null", O_RDONLY | O_CLOEXEC)).number(), STDIN_FILENO);
    ::dup2(printed_.to.number(), STDOUT_FILENO);
    ::dup2(printed_.to.number(), STDERR_FILENO);
    // Whatever else is open, such as a server's sockets and database, stays behind.
    for (const fs::path& open : fs::directory_iterator("/proc/self/fd")) {
      if (const int number = std::stoi(open.filename()); number > STDERR_FILENO) ::fcntl(number, F_SETFD, FD_CLOEXEC);
    }
    for (int signal = 1; signal < NSIG; ++signal) std::signal(signal, SIG_DFL);
    std::ofstream("/proc/self/oom_score_adj") << 1000;  // If memory runs out, Linux ends this first.
    ::personality(ADDR_NO_RANDOMIZE);  // A verdict may quote a host pointer, and should be the same on every run.

    JobFiles links;
    for (const auto& [name, file] : outputs_) links[name] = "/proc/self/fd/" + file.pass_on();
    for (const auto& [name, stream] : streams_) links[name] = "/proc/self/fd/" + stream.to.pass_on();
    ::clearenv();
    std::vector<Descriptor> held;
    const Words command = job_.in_sandbox ? sandbox_command(job_, links, held) : enter_folder(job_, links, folder);
    impose(job_.limits);
    lower_limit(RLIMIT_FSIZE, largest_file());
    lower_limit(RLIMIT_NOFILE, kMostOpenFiles);
    simt::cuda::exec(command.front(), command);
    fail(ErrorKind::Input, "cannot run {}: {}", command.front(), std::strerror(errno));
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }

  /// Gathers what it writes until it has ended. Returns the limit that it met first, if it did.
  std::string watch(pid_t program) {
    constexpr int kPollMilliseconds = 3;
    std::vector<pollfd> pipes{{printed_.from.number(), POLLIN, 0}};
    for (const auto& [name, stream] : streams_) pipes.push_back({stream.from.number(), POLLIN, 0});
    for (;;) {
      ::poll(pipes.data(), pipes.size(), kPollMilliseconds);
      siginfo_t ended{};
      ::waitid(P_PID, program, &ended, WEXITED | WNOHANG | WNOWAIT);
      printed_.drain();
      if (printed_.overflows())
        return fmt::format("it printed more than {} bytes, the lesson's limit",
                           simt::format_count(printed_.most_bytes));
      for (auto& [name, stream] : streams_) {
        stream.drain();
        if (stream.overflows()) return fmt::format("its run takes more than {} MiB, the limit", kLongestStream >> 20);
      }
      if (ended.si_pid != 0) return "";
      if (std::chrono::steady_clock::now() > job_.deadline) {
        return fmt::format("it had not ended after {} seconds of waiting, the lesson's limit",
                           kWallTimeFactor * job_.limits.seconds);
      }
    }
  }

  const Job& job_;
  Stream printed_;
  std::map<std::string, Descriptor> outputs_;
  std::map<std::string, Stream> streams_;
};

}  // namespace

void impose(const Limits& limits) {
  lower_limit(RLIMIT_CPU, limits.seconds);
  lower_limit(RLIMIT_AS, limits.memory_mib << 20);
  lower_limit(RLIMIT_CORE, 0);
}

JobResult run_job(const Job& job) { return Supervisor(job).run(); }

}  // namespace warpglass::course
