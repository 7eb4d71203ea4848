#include "tools/course/isolation.h"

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
#include "tools/course/execution.h"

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
    std::unique_ptr<simt::cuda::Process> process;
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

  /// Returns the child's exit status.
  [[nodiscard]] int be_child(const Running& own) const {
    std::signal(SIGINT, SIG_DFL);
    Submission submission;
    Verdict verdict = examine(own, submission);
    verdict.note = submission.note;
    return std::ofstream(own.folder / "verdict", std::ios::binary) << to_bytes(verdict) << std::flush ? 0 : 1;
  }

  void start(std::size_t index) {
    Running own{index, fs::absolute(scratch_.new_file(""))};
    create_directory(own.folder);
    own.process = std::make_unique<simt::cuda::Process>([&] { return be_child(own); });
    const pid_t id = own.process->id();
    running_[id] = std::move(own);
  }

  /// Waits until one of ours has ended, and leaves its status to be collected.
  [[nodiscard]] pid_t next_to_end() const {
    for (siginfo_t child{};; ::waitpid(child.si_pid, nullptr, 0)) {  // Discards a child that the shell left us.
      if (TEMP_FAILURE_RETRY(::waitid(P_ALL, 0, &child, WEXITED | WNOWAIT)) != 0)
        fail(ErrorKind::Input, "cannot wait for a process: {}", std::strerror(errno));
      if (running_.contains(child.si_pid)) return child.si_pid;
    }
  }

  void collect_one() {
    const Running own = std::move(running_.extract(next_to_end()).mapped());
    const auto [status, signal] = own.process->wait();
    Verdict& verdict = verdicts_[own.index];
    if (status == 0) {
      verdict = verdict_from_bytes(read_file(own.folder / "verdict"));
    } else if (signal == SIGKILL || signal == SIGXCPU) {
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
