#include "simt/cuda/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <utility>

#include "simt/base/error.h"
#include "simt/base/signals.h"

namespace warpglass::simt::cuda {
namespace {

/// Stops early if the reader is gone. The SIGPIPE that this raises is ours, and must not reach the program.
void write_to_pipe(int pipe, std::string_view text) {
  sigset_t broken_pipe;
  sigset_t previous;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  ::pthread_sigmask(SIG_BLOCK, &broken_pipe, &previous);
  while (!text.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(pipe, text.data(), text.size()));
    if (written < 0) break;
    text.remove_prefix(static_cast<std::size_t>(written));
  }
  const timespec no_wait{};
  ::sigtimedwait(&broken_pipe, nullptr, &no_wait);
  ::pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

std::vector<char*> to_argv(const Words& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

void exec(const std::string& file, const Words& arguments) { ::execvp(file.c_str(), to_argv(arguments).data()); }

Process::Process(const Words& command) : output_(::memfd_create("output", MFD_CLOEXEC)) {
  std::array<int, 2> pipe{-1, -1};
  int error = output_ < 0 || ::pipe2(pipe.data(), O_CLOEXEC) != 0 ? errno : 0;
  input_ = pipe[1];
  if (error == 0) {
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, pipe[0], STDIN_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions, output_, STDOUT_FILENO);
    ::posix_spawn_file_actions_adddup2(&actions, output_, STDERR_FILENO);
    error = ::posix_spawnp(&id_, command.front().c_str(), &actions, nullptr, to_argv(command).data(), environ);
    ::posix_spawn_file_actions_destroy(&actions);
  }
  ::close(pipe[0]);
  if (error == 0) return;
  ::close(input_);
  ::close(output_);
  fail(ErrorKind::Input, "cannot run {}: {}", command.front(), std::strerror(error));
}

Process::Process(const std::function<int()>& work) : stop_signal_(SIGKILL) {
  std::fflush(nullptr);  // Or both would write what is buffered.
  id_ = ::fork();
  if (id_ < 0) fail(ErrorKind::Limit, "cannot start a process: {}", std::strerror(errno));
  if (id_ != 0) return;
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);  // A time limit that kills only the parent must not leave a simulator running.
  // The child never returns or throws into the caller's code, which belongs to the parent.
  try {
    const int status = work();
    std::fflush(nullptr);
    ::_exit(status);
  } catch (...) {
    ::_exit(1);
  }
}

Process::~Process() {
  ::close(input_);
  ::close(output_);
  if (id_ == 0) return;
  ::kill(id_, stop_signal_);
  wait();
}

Process::Ending Process::wait() {
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(id_, &status, 0));
  id_ = 0;
  if (!WIFSIGNALED(status)) return {.status = WEXITSTATUS(status)};
  return {.status = status_after_signal(WTERMSIG(status)), .signal = WTERMSIG(status)};
}

Process::Result Process::finish(std::string_view input) {
  write_to_pipe(input_, input);
  ::close(std::exchange(input_, -1));
  const Ending ending = wait();
  if (ending.signal == SIGINT) fail(ErrorKind::Interrupted, "interrupted");
  std::string output(static_cast<std::size_t>(::lseek(output_, 0, SEEK_END)), '\0');
  if (::pread(output_, output.data(), output.size(), 0) < 0) output.clear();
  return {.succeeded = ending.status == 0, .output = std::move(output), .has_crashed = ending.status > 1};
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = std::filesystem::temp_directory_path() / "warpglass-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr)
    fail(ErrorKind::Input, "cannot create {}: {}", pattern, std::strerror(errno));
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

std::string TemporaryFolder::new_file(std::string_view suffix) { return path_ / fmt::format("{}{}", files_++, suffix); }

}  // namespace warpglass::simt::cuda
