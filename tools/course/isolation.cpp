#include "tools/course/isolation.h"

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/base/interrupt.h"
#include "simt/cuda/process.h"
#include "tools/course/execution.h"
#include "tools/course/kernel_run.h"
#include "tools/course/program_run.h"
#include "tools/course/sandbox.h"
#include "tools/course/sealed_compiler.h"
#include "tools/course/solution.h"

namespace warpglass::course {
namespace {

namespace fs = std::filesystem;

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
        compiler_(lesson.device, lesson.is_program),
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
    if (lesson_.is_program) {
      // The program is run beside its source, which the simulator quotes by this name.
      submission.name = fs::path(submission.name).filename();
      const std::string program = compiler_.compile_program(submission, own.folder);
      return judge(lesson_, submission, program_runner(program, submission, lesson_), sitting_.outputs);
    }
    const std::string ptx = compiler_.compile(submission, shape_appendix(lesson_.trials), own.folder);
    return judge(lesson_, submission, kernel_runner(ptx, submission, lesson_.limits), sitting_.outputs);
  } catch (const Error& error) {
    Verdict verdict = stopped(lesson_, error.kind(), error.what());
    verdict.marks = marks_of_errors(error.what(), submission.name);
    return verdict;
  } catch (const fs::filesystem_error& error) {
    return stopped(lesson_, ErrorKind::Input, "its files cannot be read: " + error.code().message());
  } catch (const std::bad_alloc&) {
    return stopped(lesson_, ErrorKind::Limit, lesson_.limits.out_of_memory());
  }

  /// Returns the child's exit status.
  [[nodiscard]] int be_child(const Running& own) const {
    std::signal(SIGINT, SIG_DFL);
    ::setenv("TMPDIR", own.folder.c_str(), 1);  // So that nothing is left behind if it is killed.
    Submission submission;
    Verdict verdict = examine(own, submission);
    verdict.note = submission.note;
    return std::ofstream(own.folder / "verdict", std::ios::binary) << to_json(verdict) << std::flush ? 0 : 1;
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
      verdict = verdict_from_json(read_file(own.folder / "verdict"));
    } else if (signal == SIGKILL || signal == SIGXCPU) {
      verdict =
          stopped(lesson_, ErrorKind::Limit,
                  fmt::format("it was still running after {} seconds, the lesson's limit", lesson_.limits.seconds));
    } else if (signal == SIGXFSZ) {
      verdict = stopped(lesson_, ErrorKind::Limit, "it compiles to more than the limit of 16 MiB");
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

unsigned usable_cores() {
  cpu_set_t cores;
  return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

std::vector<Verdict> judge_apart(const Lesson& lesson, const Sitting& sitting) {
  if (lesson.is_program && !sandbox_problem().empty() && !sitting.trusts_submissions)
    fail(ErrorKind::Input, "{}", sandbox_problem());
  return Examination(lesson, sitting).run();
}

Verdict judge_own_work(Lesson& lesson, const Submission& submission, const simt::SimulationOptions& outputs) {
  learn_from_solution(lesson);
  const InterruptGuard guard;
  Verdict verdict = judge_apart(lesson, {.read = [&](std::size_t, const auto&) { return submission; },
                                         .outputs = outputs,
                                         .trusts_submissions = true,
                                         .keep_going = [&](std::size_t) { return !guard.interrupted(); }})[0];
  if (!verdict.has_run()) throw Error(verdict.stop.value_or(ErrorKind::Fault), verdict.message);
  return verdict;
}

}  // namespace warpglass::course
