// What depends on the processor in stepping through an access that has faulted. x86.cpp and aarch64.cpp each have it.
#pragma once

#include <ucontext.h>

#include <cstdint>

namespace warpglass::simt::cuda {

struct FaultingAccess {
  bool writes = false;
  /// As far as it is known to reach. One byte will do for a write, since what that changes is seen afterwards.
  std::uint64_t bytes = 1;
  bool is_atomic = false;
  bool is_steppable = true;
  bool may_be_search = false;  ///< The C library's strlen and its kin load like this, beyond both ends of their text.
};

std::uintptr_t program_counter(const mcontext_t& thread);
void set_program_counter(mcontext_t& thread, std::uintptr_t address);

/// That of the instruction at the program counter, which has faulted at `address`.
FaultingAccess faulting_access(const mcontext_t& thread, std::uintptr_t address);

/// Once the signal handler returns, the thread runs one instruction and then gets SIGTRAP.
void begin_step(mcontext_t& thread);
/// Undoes that, whether the instruction has run or has faulted again. The program counter is then in the program's
/// code.
void end_step(mcontext_t& thread);

}  // namespace warpglass::simt::cuda
