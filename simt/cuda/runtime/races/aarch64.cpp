// A process cannot make an Arm processor step, so the instruction is copied, and run with a breakpoint after it. The
// encodings are those of "Loads and Stores" in the Arm Architecture Reference Manual.
#ifdef __aarch64__

#include <sys/mman.h>

#include <array>
#include <atomic>

#include "simt/base/page_table.h"
#include "simt/cuda/runtime/races/stepping.h"

namespace warpglass::simt::cuda {
namespace {

constexpr std::uint32_t kBreakpoint = 0xD420'0000;

struct CopiedInstruction {
  std::array<std::uint32_t, 2> code;
  std::atomic<std::uintptr_t> origin;  ///< 0 while no thread uses it.
};

/// One for each thread that is in the middle of a step.
using CopiedInstructions = std::array<CopiedInstruction, 256>;

/// Null where the system forbids code that can be written.
CopiedInstructions* const copies = [] {
  void* const mapped = ::mmap(nullptr, sizeof(CopiedInstructions), PROT_READ | PROT_WRITE | PROT_EXEC,
                              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return mapped != MAP_FAILED ? static_cast<CopiedInstructions*>(mapped) : nullptr;
}();

std::uint32_t instruction_at(std::uintptr_t address) { return *reinterpret_cast<const std::uint32_t*>(address); }

FaultingAccess access_of(std::uint32_t instruction) {
  const auto bits = [&](unsigned high, unsigned low) { return instruction >> low & ((2U << (high - low)) - 1); };
  const bool loads = bits(22, 22) != 0;
  const bool is_vector = bits(26, 26) != 0;
  const unsigned size = bits(31, 30);

  if (bits(31, 5) == 0xD50B'7420 >> 5) return {.writes = true};          // dc zva
  if (bits(28, 25) == 0b0010) return {.writes = bits(31, 29) == 0b111};  // SVE
  if (bits(29, 24) == 0b001000) {
    const bool is_swap = bits(21, 21) != 0 && (bits(23, 23) != 0 || size < 2);
    const bool is_exclusive = !is_swap && bits(23, 23) == 0;  // A signal between ldxr and stxr makes the store fail.
    return {.writes = is_swap || !loads, .is_atomic = is_swap || is_exclusive, .is_steppable = !is_exclusive};
  }
  if (bits(29, 25) == 0b00110) return {.writes = !loads, .bytes = bits(24, 24) != 0 ? 1 : 8U << size};  // ld1 to st4
  if (bits(29, 27) == 0b101) return {.writes = !loads, .bytes = 8U << (is_vector ? size : size / 2)};   // ldp, stp
  if (bits(29, 24) == 0b011001 && bits(11, 10) == 0) return {.writes = bits(23, 22) == 0};              // ldapur, stlur
  if (bits(29, 27) != 0b111) return {.is_steppable = false};  // It may count from its own address.

  if (bits(26, 24) == 0 && bits(21, 21) != 0 && bits(11, 10) == 0) {
    const bool only_loads = bits(15, 12) == 0b1100;  // ldapr
    return {.writes = !only_loads, .is_atomic = !only_loads};
  }
  return {.writes = is_vector ? !loads : bits(23, 22) == 0, .bytes = is_vector && bits(23, 23) != 0 ? 16 : 1U << size};
}

}  // namespace

std::uintptr_t program_counter(const mcontext_t& thread) { return thread.pc; }
void set_program_counter(mcontext_t& thread, std::uintptr_t address) { thread.pc = address; }

FaultingAccess faulting_access(const mcontext_t& thread, std::uintptr_t address) {
  FaultingAccess access = access_of(instruction_at(thread.pc));
  // At the start of a page, the access may have begun on the one before.
  if (access.writes || address % host_page_bytes() == 0) access.bytes = 1;
  const std::uint32_t instruction = instruction_at(thread.pc);
  const bool is_ld1 = (instruction >> 24 & 0xBF) == 0x0C;
  const bool is_pair_of_integers = (instruction >> 26 & 0xF) == 0b1010;
  access.may_be_search = !access.writes && (is_ld1 || is_pair_of_integers);
  if (copies == nullptr) access.is_steppable = false;
  return access;
}

void begin_step(mcontext_t& thread) {
  for (std::size_t index = 0;; index = (index + 1) % copies->size()) {
    CopiedInstruction& copy = (*copies)[index];
    if (std::uintptr_t unused = 0; !copy.origin.compare_exchange_weak(unused, thread.pc)) continue;
    copy.code = {instruction_at(thread.pc), kBreakpoint};
    __builtin___clear_cache(copy.code.begin(), copy.code.end());
    thread.pc = reinterpret_cast<std::uintptr_t>(copy.code.data());
    return;
  }
}

void end_step(mcontext_t& thread) {
  const std::uintptr_t offset = thread.pc - reinterpret_cast<std::uintptr_t>(copies);
  if (offset >= sizeof(CopiedInstructions)) return;
  thread.pc = (*copies)[offset / sizeof(CopiedInstruction)].origin.exchange(0) + offset % sizeof(CopiedInstruction);
}

}  // namespace warpglass::simt::cuda

#endif
