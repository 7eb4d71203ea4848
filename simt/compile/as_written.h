// Lowering for the debugger: nothing is optimised, and each op and register is traced back to the PTX.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "simt/compile/ir/ir.h"
#include "simt/compile/translate/layout.h"

namespace warpglass::simt::lower {

struct Origins {
  /// A PTX instruction in one copy of its function.
  struct Site {
    std::uint32_t copy = 0;
    std::uint32_t instruction = 0;
    std::uint32_t line = 0;  ///< An index into Program::lines.
    bool own_line = false;   ///< If not, it lies in a library and has taken the user's line before it.
  };

  /// The kernel, an inlined call, or a function that is called through the stack.
  struct Copy {
    const ptx::Function* function = nullptr;
    std::optional<std::uint32_t> caller;                   ///< The site that it is inlined at.
    bool on_stack = false;                                 ///< Its local offsets count from the stack pointer.
    std::map<std::uint32_t, std::uint32_t> local_offsets;  ///< By index into Function::variables.
    std::vector<Values> registers;                         ///< By Function::registers; each word's index is its slot.
    std::map<std::uint32_t, Values> parameters;            ///< Likewise, by index into Function::variables.
  };

  const ptx::Module* module = nullptr;
  std::vector<DeviceAddress> addresses;  ///< By Module::variables.
  Layout layout;
  std::vector<Copy> copies;
  std::vector<Site> sites;                 ///< In the order of the PTX.
  std::vector<std::uint32_t> site_of_op;   ///< By pc.
  std::map<Pc, std::uint32_t> call_bytes;  ///< At these ops, the stack pointer stands raised for a call by so much.
};

Program lower_as_written(const ptx::Module& module, const ptx::Function& kernel,
                         std::span<const DeviceAddress> addresses, Origins& origins);

class Emitter;
struct Frame;

/// Told by translate() where it stands. It leaves the number of a site in place of each instruction's line.
class OriginNotes {
 public:
  explicit OriginNotes(Origins& origins) : origins_(origins) {}

  void enter(const Frame& frame, const Emitter& out);
  void mark(const ptx::Instruction& instruction, Emitter& out);
  void leave(const Frame& frame);

 private:
  Origins& origins_;
  std::vector<std::uint32_t> open_copies_;
};

}  // namespace warpglass::simt::lower
