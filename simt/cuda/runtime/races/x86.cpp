// As much of an x86 instruction as it takes to tell how many bytes it touches. The encodings are from Intel's manual.
#ifdef __x86_64__

#include <array>
#include <optional>

#include "simt/base/page_table.h"
#include "simt/cuda/runtime/races/stepping.h"

namespace warpglass::simt::cuda {
namespace {

constexpr greg_t kTrapFlag = 1 << 8;
constexpr greg_t kDirectionFlag = 1 << 10;
constexpr greg_t kFaultWasWrite = 1 << 1;

constexpr std::uint8_t kLockPrefix = 0xF0;
constexpr std::uint8_t kOperandSize = 0x66;
constexpr std::uint8_t kRepeatNotEqual = 0xF2;
constexpr std::uint8_t kRepeat = 0xF3;

bool is_rex(std::uint8_t byte) { return (byte & 0xF0) == 0x40; }
bool is_wide_rex(std::uint8_t byte) { return (byte & 0xF8) == 0x48; }

/// `opcode` follows 0F, and a whole register has `vector_bytes`.
unsigned vector_load_bytes(std::uint8_t prefix, std::uint8_t opcode, unsigned vector_bytes) {
  const bool is_scalar = prefix == kRepeat || prefix == kRepeatNotEqual;
  if ((opcode == 0x10 || opcode == 0x28) && !is_scalar) return vector_bytes;  // movups, movaps
  if (opcode == 0x6F && prefix != 0) return vector_bytes;                     // movdqu, movdqa
  return (opcode == 0x10 && prefix == kRepeatNotEqual) || (opcode == 0x7E && prefix == kRepeat) ? 8 : 1;  // movsd, movq
}

/// The size of an element, if it is `rep movs` or `rep stos`.
std::optional<unsigned> string_element_bytes(const std::uint8_t* code) {
  if (code[0] != kRepeat) return std::nullopt;
  const bool is_wide = is_wide_rex(code[1]);
  const std::uint8_t opcode = code[is_wide ? 2 : 1];
  if (opcode == 0xA4 || opcode == 0xAA) return 1;
  if (opcode == 0xA5 || opcode == 0xAB) return is_wide ? 8 : 4;
  return std::nullopt;
}

/// What a move of eight bytes or more reads, as when a struct is copied. 1 for any other instruction, which stays
/// within one variable.
unsigned loaded_bytes(const std::uint8_t* code) {
  // VEX and EVEX spell the prefix in two bits.
  const auto prefix_in = [](std::uint8_t byte) {
    return std::array<std::uint8_t, 4>{0, kOperandSize, kRepeat, kRepeatNotEqual}[byte & 3];
  };
  if (code[0] == 0xC5) return vector_load_bytes(prefix_in(code[1]), code[2], (code[1] & 4) != 0 ? 32 : 16);
  if (code[0] == 0xC4 && (code[1] & 0x1F) == 1)
    return vector_load_bytes(prefix_in(code[2]), code[3], (code[2] & 4) != 0 ? 32 : 16);
  const bool is_unmasked_evex = code[0] == 0x62 && (code[1] & 7) == 1 && (code[3] & 7) == 0;
  if (is_unmasked_evex) return vector_load_bytes(prefix_in(code[2]), code[4], 16U << (code[3] >> 5 & 3));

  const bool has_prefix = code[0] == kOperandSize || code[0] == kRepeat || code[0] == kRepeatNotEqual;
  const std::uint8_t prefix = has_prefix ? *code++ : 0;
  if (is_wide_rex(code[0]) && code[1] == 0x8B) return 8;  // mov
  if (is_rex(code[0])) ++code;
  return code[0] == 0x0F ? vector_load_bytes(prefix, code[1], 16) : 1;
}

}  // namespace

std::uintptr_t program_counter(const mcontext_t& thread) { return thread.gregs[REG_RIP]; }
void set_program_counter(mcontext_t& thread, std::uintptr_t address) {
  thread.gregs[REG_RIP] = static_cast<greg_t>(address);
}

FaultingAccess faulting_access(const mcontext_t& thread, std::uintptr_t address) {
  const greg_t* const registers = thread.gregs;
  const auto* code = reinterpret_cast<const std::uint8_t*>(registers[REG_RIP]);  // NOLINT(performance-no-int-to-ptr)
  FaultingAccess access{.writes = (registers[REG_ERR] & kFaultWasWrite) != 0, .is_atomic = code[0] == kLockPrefix};
  // At the start of a page, the access may have begun on the one before.
  if (!access.writes && address % host_page_bytes() != 0) access.bytes = loaded_bytes(code);
  if (const auto element = string_element_bytes(code); element && (registers[REG_EFL] & kDirectionFlag) == 0) {
    const std::uint64_t end = registers[access.writes ? REG_RDI : REG_RSI] + registers[REG_RCX] * *element;
    if (end > address) access.bytes = end - address;
    access.is_steppable = false;
  }
  return access;
}

void begin_step(mcontext_t& thread) { thread.gregs[REG_EFL] |= kTrapFlag; }
void end_step(mcontext_t& thread) { thread.gregs[REG_EFL] &= ~kTrapFlag; }

}  // namespace warpglass::simt::cuda

#endif
