#include "workloads/course/isolation.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/cuda/process.h"
#include "workloads/course/execution.h"

namespace warpglass::course {
namespace {

namespace fs = std::filesystem;

unsigned usable_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

/// The compiler inherits these.
void impose(const Limits& limits) {
  for (const auto& [resource, most] :
       {std::pair(RLIMIT_CPU, limits.seconds), std::pair(RLIMIT_AS, limits.memory_mib << 20),
        std::pair(RLIMIT_CORE, std::uint64_t{0})}) {
    const rlimit limit{most, most};
    ::setrlimit(resource, &limit);  // Fails only where a lower limit holds already.
  }
}

Verdict stopped(const Lesson& lesson, ErrorKind kind, std::string message) {
  Verdict verdict = blank_verdict(lesson);
  verdict.stop = kind;
  verdict.message = std::move(message);
  return verdict;
}

class Examination {
 public:
  Examination(const Lesson& lesson, const Sitting& sitting)
      : lesson_(lesson),
        sitting_(sitting),
        cores_(sitting.cores == 0 ? usable_cores() : sitting.cores),
        compiler_(lesson.device),
        verdicts_(sitting.submissions) {}
  Examination(const Examination&) = delete;
  Examination& operator=(const Examination&) = delete;

  ~Examination() {
    for (const auto& [process, running] : running_) ::kill(process, SIGKILL);
    for (const auto& [process, running] : running_) TEMP_FAILURE_RETRY(::waitpid(process, nullptr, 0));
  }

  std::vector<Verdict> run() {
    for (std::size_t started = 0, done = 0; done < sitting_.submissions; ++done) {
      while (started < sitting_.submissions && running_.size() < cores_) start(started++);
      collect_one();
      if (!sitting_.keep_going(done + 1)) fail(ErrorKind::Interrupted, "stopped by Ctrl-C");
    }
    return std::move(verdicts_);
  }

 private:
  struct Running {
    std::size_t index;
    fs::path folder;
  };

  [[nodiscard]] Verdict examine(const Running& own, Submission& submission) const try {
    impose(lesson_.limits);
    submission = sitting_.read(own.index, own.folder);
    const std::string ptx = compiler_.compile(submission, shape_appendix(lesson_.trials), own.folder);
    return judge(lesson_, submission, ptx, sitting_.outputs);
  } catch (const Error& error) {
    return stopped(lesson_, error.kind(), error.what());
  } catch (const fs::filesystem_error& error) {
    return stopped(lesson_, ErrorKind::Input, "its files cannot be read: " + error.code().message());
  } catch (const std::bad_alloc&) {
    return stopped(lesson_, ErrorKind::Limit,
                   fmt::format("it needs more than {} MiB of memory, the lesson's limit", lesson_.limits.memory_mib));
  }

  /// Never returns or throws into the caller's code, which belongs to the parent.
  [[noreturn]] void be_child(const Running& own) const noexcept {
    std::signal(SIGINT, SIG_DFL);
    try {
      Submission submission;
      Verdict verdict = examine(own, submission);
      verdict.note = submission.note;
      const std::string bytes = to_bytes(verdict);
      const bool saved =
          static_cast<bool>(std::ofstream(own.folder / "verdict", std::ios::binary) << bytes << std::flush);
      std::fflush(nullptr);
      ::_exit(saved ? 0 : 1);
    } catch (...) {
      ::_exit(1);
    }
  }

  void start(std::size_t index) {
    const Running own{index, fs::absolute(scratch_.new_file(""))};
    create_directory(own.folder);
    std::fflush(nullptr);
    const pid_t process = ::fork();
    if (process < 0) fail(ErrorKind::Limit, "cannot start a process: {}", std::strerror(errno));
    if (process == 0) be_child(own);
    running_[process] = own;
  }

  void collect_one() {
    int status = 0;
    pid_t process = 0;
    while (!running_.contains(process)) {
      process = ::wait(&status);
      if (process < 0 && errno != EINTR) fail(ErrorKind::Input, "cannot wait for a process: {}", std::strerror(errno));
    }
    const Running own = running_.extract(process).mapped();
    Verdict& verdict = verdicts_[own.index];
    if (status == 0) {
      verdict = verdict_from_bytes(read_file(own.folder / "verdict"));
    } else if (WIFSIGNALED(status) && (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGXCPU)) {
      verdict =
          stopped(lesson_, ErrorKind::Limit,
                  fmt::format("it was still running after {} seconds, the lesson's limit", lesson_.limits.seconds));
    } else {
      verdict = stopped(lesson_, ErrorKind::Fault, "Warpglass itself failed on this submission");
    }
    remove_all(own.folder);
  }

  const Lesson& lesson_;
  const Sitting& sitting_;
  unsigned cores_;
  SealedCompiler compiler_;
  simt::cuda::TemporaryFolder scratch_;
  std::map<pid_t, Running> running_;
  std::vector<Verdict> verdicts_;
};

}  // namespace

std::vector<Verdict> judge_apart(const Lesson& lesson, const Sitting& sitting) {
  return Examination(lesson, sitting).run();
}

}  // namespace warpglass::course
