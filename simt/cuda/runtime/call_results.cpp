// A call returns its result in a register: eax on x86-64, and w0 on aarch64. The result is used if some path reads that
// register before it is replaced.

#include "simt/cuda/runtime/call_results.h"

#include <capstone/capstone.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <set>
#include <string>

#include "simt/base/text.h"
#include "simt/cuda/runtime/call_sites.h"

namespace warpglass::simt::cuda {
namespace {

constexpr std::size_t kMostInstructions = 2000;

struct HostInstruction {
  std::string mnemonic;
  std::string operands;
  std::uintptr_t next = 0;

  [[nodiscard]] bool is_one_of(std::initializer_list<std::string_view> prefixes) const {
    return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return mnemonic.starts_with(prefix); });
  }
};

enum class Action { None, Reads, Replaces, Returns, Branches, Jumps };

#ifdef __aarch64__

constexpr cs_arch kArchitecture = CS_ARCH_ARM64;
constexpr cs_mode kMode = CS_MODE_ARM;

bool names_result(std::string_view operands) {
  return std::ranges::any_of(split(operands, ' '), [](std::string_view operand) {
    if (operand.starts_with('[')) operand.remove_prefix(1);
    operand = operand.substr(0, operand.find_first_of(",]"));
    return operand == "w0" || operand == "x0";
  });
}

/// The destination comes first.
Action action_of(const HostInstruction& instruction) {
  const std::string_view mnemonic = instruction.mnemonic;
  const std::string_view operands = instruction.operands;
  // The register also holds a call's first argument, as in check(cudaFree(p)).
  if (mnemonic == "bl" || mnemonic == "blr" || mnemonic == "br") return Action::Reads;
  if (instruction.is_one_of({"brk"})) return Action::Replaces;
  if (instruction.is_one_of({"ret"})) return Action::Returns;
  if (mnemonic == "b") return Action::Jumps;
  if (!names_result(operands)) return instruction.is_one_of({"b.", "cb", "tb"}) ? Action::Branches : Action::None;
  const bool has_no_destination = instruction.is_one_of({"st", "cb", "tb", "cm", "ccm", "tst", "movk", "bf"});
  const std::size_t sources = std::min(operands.find(instruction.is_one_of({"ldp"}) ? '[' : ' '), operands.size());
  return has_no_destination || names_result(operands.substr(sources)) ? Action::Reads : Action::Replaces;
}

#else

constexpr cs_arch kArchitecture = CS_ARCH_X86;
constexpr cs_mode kMode = CS_MODE_64;

bool names_result(std::string_view operands) {
  return std::ranges::any_of(std::initializer_list<std::string_view>{"%rax", "%eax", "%ax", "%al"},
                             [&](std::string_view name) { return operands.find(name) != std::string_view::npos; });
}

/// In AT&T's syntax, which puts the destination last.
Action action_of(const HostInstruction& instruction) {
  const std::string_view operands = instruction.operands;
  if (instruction.is_one_of({"call", "ud2", "hlt"})) return Action::Replaces;
  if (instruction.is_one_of({"clt", "cqto"})) return Action::Reads;  // Sign extensions, whose operand is implied.
  if (instruction.is_one_of({"ret"})) return Action::Returns;
  if (!names_result(operands) && instruction.is_one_of({"j", "bnd j"})) {
    if (operands.starts_with('*')) return Action::Replaces;  // Into another library: a call in all but name.
    return instruction.is_one_of({"jmp"}) ? Action::Jumps : Action::Branches;
  }
  if (!names_result(operands) || instruction.is_one_of({"nop", "xchg"})) return Action::None;  // Padding.
  const std::size_t last = operands.rfind(' ') + 1;
  if (instruction.is_one_of({"xor"}) && operands.substr(0, last - 2) == operands.substr(last)) return Action::Replaces;
  const bool is_only_destination = !operands.ends_with(')') && !names_result(operands.substr(0, last));
  const bool has_own_sources = instruction.is_one_of({"mov", "lea", "pop", "set", "cvt", "pmov", "vmov", "vcvt"}) ||
                               (instruction.is_one_of({"imul"}) && operands.starts_with('$'));
  return is_only_destination && has_own_sources ? Action::Replaces : Action::Reads;
}

#endif

/// A branch's last operand.
std::uintptr_t target_of(const HostInstruction& branch) {
  return std::strtoull(&branch.operands[branch.operands.rfind('#') + 1], nullptr, 0);
}

class ResultSearch {
 public:
  explicit ResultSearch(std::span<const void* const> frames) : frames_(frames) {
    cs_open(kArchitecture, kMode, &disassembler_);
    if (kArchitecture == CS_ARCH_X86) cs_option(disassembler_, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
  }
  ~ResultSearch() { cs_close(&disassembler_); }
  ResultSearch(const ResultSearch&) = delete;
  ResultSearch& operator=(const ResultSearch&) = delete;

  bool is_read_after_return(std::size_t frame) {
    return frame >= frames_.size() || is_read_from(frame, reinterpret_cast<std::uintptr_t>(frames_[frame]));
  }

 private:
  [[nodiscard]] std::optional<HostInstruction> instruction_at(std::uintptr_t address) const {
    constexpr std::size_t kLongest = 15;
    const auto* const code = reinterpret_cast<const std::uint8_t*>(address);  // NOLINT(performance-no-int-to-ptr)
    cs_insn* decoded = nullptr;
    if (cs_disasm(disassembler_, code, kLongest, address, 1, &decoded) == 0) return std::nullopt;
    HostInstruction instruction{decoded->mnemonic, decoded->op_str, address + decoded->size};
    cs_free(decoded, 1);
    return instruction;
  }

  bool is_read_from(std::size_t frame, std::uintptr_t address) {
    // Its library may have been unloaded since.
    if (!locate_code(reinterpret_cast<const void*>(address))) return true;  // NOLINT(performance-no-int-to-ptr)
    while (seen_.emplace(frame, address).second) {
      const std::optional<HostInstruction> instruction = instruction_at(address);
      if (!instruction || seen_.size() > kMostInstructions) return true;
      const Action action = action_of(*instruction);
      if (action == Action::Reads || action == Action::Replaces) return action == Action::Reads;
      if (action == Action::Returns) return is_read_after_return(frame + 1);
      if (action == Action::Branches && is_read_from(frame, target_of(*instruction))) return true;
      address = action == Action::Jumps ? target_of(*instruction) : instruction->next;
    }
    return false;
  }

  std::span<const void* const> frames_;
  csh disassembler_ = 0;
  std::set<std::pair<std::size_t, std::uintptr_t>> seen_;
};

}  // namespace

bool uses_result(std::span<const void* const> frames) { return ResultSearch(frames).is_read_after_return(0); }

}  // namespace warpglass::simt::cuda
