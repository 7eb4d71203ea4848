#include "simt/cuda/runtime/ending.h"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <iostream>
#include <semaphore>

#include "simt/base/signals.h"
#include "simt/cuda/handover.h"
#include "simt/cuda/runtime/call_sites.h"
#include "simt/cuda/runtime/host_clock.h"
#include "simt/cuda/runtime/host_findings.h"
#include "simt/cuda/verdict.h"

namespace warpglass::simt::cuda {
namespace {

/// A crash can leave locks held that the summary needs.
constexpr unsigned kSecondsToFinishAfterCrash = 10;

pid_t simulating_process = 0;  // Children of a fork have nothing of their own to report.
std::atomic<int> received_signal = 0;
std::atomic_flag is_finished;
bool is_forked = false;
std::binary_semaphore stop_requested{0};
struct sigaction programs_interrupt_action;

void print_failure(const char* message) {
  tell(fmt::format("warpglass: {} {}\n", told_painter()(Style::Red, "error:"), message));
}

/// Returns our exit status, which is 0 if the program's own should stand.
int finish_run(int status, bool ran_to_its_end) {
  Runtime* runtime = existing_runtime();
  if (runtime != nullptr && !is_finished.test_and_set()) {
    // So that a closed pipe or a limit on the size of files fails one output, and does not end the process.
    for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
    const SeenClocks clocks(Clocks::Real);
    runtime->look_at_host();
    runtime->host.flush();
    Run& run = runtime->gpu.run();
    runtime->flush_printed();
    std::cout.flush();
    add_host_findings(*runtime, ran_to_its_end);
    if (run.has_errors() && !runtime->tool) status = outranking_status(status, exit_status(ErrorKind::Fault));
    try {
      deliver_run(run, runtime->options);
    } catch (const std::runtime_error& error) {
      print_failure(error.what());
      status = outranking_status(status, exit_status(ErrorKind::Input));
    }
  }
  report_verdict(status);
  return status;
}

void die_of_received_signal(int /*signal*/ = 0) {
  std::signal(received_signal, SIG_DFL);
  sigset_t all;
  sigfillset(&all);
  ::pthread_sigmask(SIG_UNBLOCK, &all, nullptr);
  std::raise(received_signal);
}

void mark_run_partial() {
  if (existing_runtime() == nullptr) return;
  existing_runtime()->gpu.run().partial_reason =
      received_signal == 0 ? "an error stopped the program" : stopped_by_signal(received_signal);
}

[[noreturn]] void stop_with(int status) {
  const bool is_terminated = received_signal != 0 && received_signal != SIGINT;
  mark_run_partial();
  status = finish_run(is_terminated ? 0 : status, false);
  if (is_terminated && status == 0) die_of_received_signal();
  ::_exit(status);
}

void on_stop_signal(int signal, siginfo_t* origin, void* context) {
  const bool is_the_programs = signal == SIGINT && programs_interrupt_action.sa_handler != SIG_DFL;
  if (is_the_programs && (!is_program_time_paused() || ::getpid() != simulating_process)) {
    const struct sigaction& action = programs_interrupt_action;
    return (action.sa_flags & SA_SIGINFO) != 0 ? action.sa_sigaction(signal, origin, context)
                                               : action.sa_handler(signal);
  }
  if (received_signal.exchange(signal) != 0) return;
  if (::getpid() != simulating_process) die_of_received_signal();
  existing_runtime()->gpu.interrupt();
  stop_requested.release();
}

/// A launch stops by itself when it is interrupted. Host code does not, so this thread ends the program.
void wait_for_stop_request() {
  stop_requested.acquire();
  runtime_mutex().lock();
  stop_with(exit_status(ErrorKind::Interrupted));
}

void on_crash(int signal, siginfo_t* origin, void* /*context*/) {
  received_signal = signal;
  if (::getpid() == simulating_process) {
    std::signal(SIGALRM, die_of_received_signal);
    ::alarm(kSecondsToFinishAfterCrash);
    const Allocation* allocation = existing_runtime()->gpu.memory().find(address_of(origin->si_addr));
    const bool is_on_device = signal == SIGSEGV && allocation != nullptr && allocation->host == nullptr;
    mark_run_partial();
    finish_run(0, false);
    if (const SourceLine place = program_line_among(call_stack()); place.line != 0)
      tell(fmt::format("{}:{}{}\n", place.file, place.line, kCrashNote));
    if (is_on_device)
      print_failure(
          "host code used a pointer to device memory; copy the data with cudaMemcpy, or use cudaMallocManaged");
  }
  die_of_received_signal();
}

void take_signal(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action = {};
  ::sigaction(signal, nullptr, &action);
  if (action.sa_handler == SIG_IGN || (action.sa_handler != SIG_DFL && signal != SIGINT)) return;
  if (signal == SIGINT) programs_interrupt_action = action;
  action.sa_flags = SA_SIGINFO | (action.sa_handler == SIG_DFL ? SA_RESTART : action.sa_flags);
  action.sa_sigaction = handler;
  ::sigaction(signal, &action, nullptr);
}

void finish_kernels() {
  api([](Runtime& runtime) { runtime.queue.close(); }, AfterFault::Works, {.name = "exit", .is_own = true});
}

/// Runs after the program's own destructors, which may free device memory.
[[gnu::destructor]] void finish_at_exit() {
  if (::getpid() != simulating_process) return;
  finish_kernels();
  const std::scoped_lock lock(runtime_mutex());
  if (const int status = finish_run(0, true)) {
    ::fcloseall();
    ::_exit(status);
  }
}

}  // namespace

void watch_for_signals() {
  simulating_process = ::getpid();
  ::pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
  start_own_thread(wait_for_stop_request).detach();
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) take_signal(signal, on_stop_signal);
  for (const int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL}) take_signal(signal, on_crash);
}

bool is_forked_from_simulator() { return is_forked; }

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" void __cudaFinishRun() {
  if (::getpid() != simulating_process) return;
  finish_kernels();
  const std::scoped_lock lock(runtime_mutex());
  finish_run(0, false);
}

void end_program_for_tool() {
  existing_runtime()->gpu.run().partial_reason = "the profiler ended the program";
  std::fflush(nullptr);
  ::_exit(finish_run(0, false));
}

void end_program(const Error& error) {
  if (existing_runtime() != nullptr) existing_runtime()->flush_printed();
  if (dynamic_cast<const KernelError*>(&error) == nullptr) {
    print_failure(error.what());
  } else if (error.kind() == ErrorKind::Interrupted) {  // A kernel's other errors are among the findings.
    tell(fmt::format("{}\n", error.what()));
  }
  stop_with(exit_status(error.kind()));
}

}  // namespace warpglass::simt::cuda
