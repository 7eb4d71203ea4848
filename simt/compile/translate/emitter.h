#pragma once

#include <string_view>
#include <vector>

#include "simt/compile/ir/ir.h"

namespace warpglass::simt::lower {

using Label = std::uint32_t;

/// Appends instructions to the code, on behalf of the PTX statement being translated.
class Emitter {
 public:
  Emitter() { code.blocks.emplace_back(); }

  /// Under the statement's guard.
  Instruction& emit(const isa::Opcode& opcode, Values results, Values sources);
  Instruction& emit(std::string_view name, Values results, Values sources);
  void move(Value to, Value from);
  void branch(Label to);

  /// Into a new variable, for every lane.
  Value compute(std::string_view name, Values sources);

  Label new_label();
  void place(Label label);

  /// Turns labels into blocks.
  Code finish() &&;

  Code code;
  Value guard = kTrue;
  std::uint32_t line = 0;
  bool no_unroll = false;  ///< Until the next label.
  std::size_t emitted = 0;

 private:
  std::vector<BlockId> label_blocks_;
};

}  // namespace warpglass::simt::lower
