#include "simt/cuda/runtime/races/fault_trap.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <span>
#include <string_view>
#include <utility>

#include "simt/base/page_table.h"
#include "simt/cuda/runtime/host_clock.h"
#include "simt/cuda/runtime/races/stepping.h"

namespace warpglass::simt::cuda {
namespace {

constexpr std::size_t kWidestAccess = 64;

/// An access that the instruction being stepped through has faulted on.
struct Stepped {
  const std::byte* address = nullptr;
  std::size_t bytes = 0;  ///< Of `before`. None for a read.
  std::array<std::byte, kWidestAccess> before;
};

FaultListener* trap_listener = nullptr;
struct sigaction programs_fault_action;
struct sigaction programs_trap_action;

thread_local std::array<Stepped, 32> steps;  // A gather can fault on a page for each element.
thread_local std::size_t step_count = 0;
thread_local std::uintptr_t stepped_instruction = 0;
thread_local const void* retried = nullptr;

void pass_on(const struct sigaction& action, int signal, siginfo_t* origin, void* context) {
  if ((action.sa_flags & SA_SIGINFO) != 0) return action.sa_sigaction(signal, origin, context);
  if (action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN) return action.sa_handler(signal);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

bool is_in_c_library(std::uintptr_t code) {
  Dl_info found{};
  return ::dladdr(reinterpret_cast<const void*>(code), &found) != 0 &&  // NOLINT(performance-no-int-to-ptr)
         std::string_view(found.dli_fname).ends_with(LIBC_SO);
}

/// Returns false if the fault is the program's own.
bool handle_fault(const std::byte* at, const mcontext_t& thread) {
  using enum FaultListener::Verdict;
  using Instruction = FaultListener::Instruction;
  const auto address = reinterpret_cast<std::uintptr_t>(at);
  const auto [writes, bytes, is_atomic, is_steppable, may_be_search] = faulting_access(thread, address);
  Instruction instruction = is_steppable && step_count != steps.size() ? Instruction::Plain : Instruction::Unsteppable;
  if (is_atomic && is_in_c_library(program_counter(thread))) instruction = Instruction::Lock;
  const std::uint64_t used = may_be_search && is_in_c_library(program_counter(thread)) ? 0 : bytes;
  const auto verdict = trap_listener->faulted({address, address + used}, writes, instruction);
  // Another thread may have opened the page just now.
  if (verdict == NotOurs) return std::exchange(retried, at) != at;
  retried = nullptr;
  if (verdict == Retry) return true;
  Stepped& step = steps[step_count++];
  step = {at, writes ? std::min(kWidestAccess, host_page_bytes() - address % host_page_bytes()) : 0};
  std::copy_n(at, step.bytes, step.before.begin());
  stepped_instruction = program_counter(thread);
  return true;
}

void on_fault(int signal, siginfo_t* origin, void* context) {
  const int error = errno;
  const auto* at = static_cast<const std::byte*>(origin->si_addr);
  bool is_ours = origin->si_code == SEGV_ACCERR && trap_listener->may_guard(reinterpret_cast<std::uintptr_t>(at));
  if (is_ours) {
    const HiddenTime hidden;
    mcontext_t& thread = static_cast<ucontext_t*>(context)->uc_mcontext;
    if (step_count != 0) end_step(thread);  // The instruction has reached a second page.
    is_ours = handle_fault(at, thread);
    if (step_count != 0) begin_step(thread);
  }
  errno = error;
  if (!is_ours) pass_on(programs_fault_action, signal, origin, context);
}

void on_trap(int signal, siginfo_t* origin, void* context) {
  if (step_count == 0) return pass_on(programs_trap_action, signal, origin, context);
  const int error = errno;
  const HiddenTime hidden;
  mcontext_t& thread = static_cast<ucontext_t*>(context)->uc_mcontext;
  end_step(thread);
  const std::uintptr_t next = program_counter(thread);
  set_program_counter(thread, stepped_instruction);  // For the listener's call stack.
  for (const Stepped& step : std::span(steps).first(std::exchange(step_count, 0))) {
    const auto address = reinterpret_cast<std::uintptr_t>(step.address);
    std::size_t changed = step.bytes;
    while (changed != 0 && step.address[changed - 1] == step.before[changed - 1]) --changed;
    trap_listener->stepped(address, {address, address + changed});
  }
  set_program_counter(thread, next);
  errno = error;
}

void come_first(int signal, void (*handler)(int, siginfo_t*, void*), struct sigaction& programs) {
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  action.sa_sigaction = handler;
  struct sigaction previous = {};
  ::sigaction(signal, &action, &previous);
  if (previous.sa_sigaction != handler) programs = previous;
}

}  // namespace

void trap_faults(FaultListener& listener) {
  trap_listener = &listener;
  keep_trapping_faults();
}

void keep_trapping_faults() {
  thread_local bool is_within = false;  // Our own calls of sigaction come back here.
  if (trap_listener == nullptr || std::exchange(is_within, true)) return;
  come_first(SIGSEGV, on_fault, programs_fault_action);
  come_first(SIGTRAP, on_trap, programs_trap_action);
  is_within = false;
}

}  // namespace warpglass::simt::cuda
