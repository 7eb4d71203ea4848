#include <fmt/format.h>

#include <algorithm>

#include "simt/compile/program.h"
#include "simt/isa/special_register.h"

namespace warpglass::simt {
namespace {

std::string predicate_text(isa::Slot slot) {
  return fmt::format("{}p{}", (slot & 1) != 0 ? "!" : "", slot < 2 ? "t" : std::to_string(slot / 2 - 1));
}

std::string operand_text(const Program& program, const Op& op, unsigned index) {
  const isa::Slot slot = op.operands[index];
  if (op.is_predicate(index)) return predicate_text(slot);
  if (slot >= 0) return fmt::format("r{}", slot);
  const Constant& constant = program.constants[-1 - slot];
  if (op.effect == isa::Effect::Special) return std::string(isa::kSpecialRegisterNames[constant.value]);
  if (!constant.from_bank) return fmt::format("{:#x}", constant.value);
  if (constant.value < isa::kLaunchConstantNames.size()) return std::string(isa::kLaunchConstantNames[constant.value]);
  return fmt::format("param[{}]", constant.value * kWordBytes - isa::kFirstParameterByte);
}

std::string address_text(const Program& program, const Op& op) {
  std::string base = operand_text(program, op, op.result_count);
  if (!has_32_bit_addresses(op.access.space)) {
    base += ":" + operand_text(program, op, op.result_count + 1);
  }
  return op.access.offset == 0 ? fmt::format("[{}]", base) : fmt::format("[{}{:+#x}]", base, op.access.offset);
}

}  // namespace

std::string to_string(const Program& program, const Op& op) {
  if (op.access.spill) {
    return fmt::format("{} {}, [stack+{:#x}]", op.effect == isa::Effect::Load ? "spill.ld" : "spill.st",
                       operand_text(program, op, op.operand_count - 1), program.local_bytes + op.access.offset);
  }
  std::string text = op.guard == 0 ? "" : fmt::format("@{} ", predicate_text(op.guard));
  text += isa::to_string(isa::Opcode{.form = op.form, .modifiers = op.modifiers});
  if (op.accesses_memory()) {
    text += fmt::format(".{}", op.access.in_registers ? "registers" : to_string(op.access.space));
    if (op.effect != isa::Effect::Atomic) text += fmt::format(".b{}", 8 * op.access.bytes);
  }
  std::vector<std::string> operands;
  for (unsigned index = 0; index < op.operand_count; ++index) {
    const bool is_address = op.accesses_memory() && index == op.result_count;
    operands.push_back(is_address ? address_text(program, op) : operand_text(program, op, index));
    if (is_address) ++index;
  }
  if (op.target != kNoPc) operands.push_back(std::to_string(op.target));
  return operands.empty() ? text : fmt::format("{} {}", text, fmt::join(operands, ", "));
}

std::string ArrayShape::subscripts(std::int64_t offset) const {
  const auto take = [&](std::uint64_t size) {
    const auto divisor = static_cast<std::int64_t>(std::max<std::uint64_t>(size, 1));
    const std::int64_t rest = (offset % divisor + divisor) % divisor;
    offset = (offset - rest) / divisor;
    return rest;
  };
  take(element_bytes);
  std::string inner;
  for (std::size_t axis = extents.size(); axis > 1; --axis)
    inner.insert(0, fmt::format("[{}]", take(extents[axis - 1])));
  return fmt::format("[{}]{}", offset, inner);
}

std::string listing(const Program& program) {
  const auto spilled = [&](isa::Effect effect) {
    return kWordBytes *
           std::ranges::count_if(program.ops, [&](const Op& op) { return op.access.spill && op.effect == effect; });
  };
  std::string text = fmt::format("{}: {} registers, {} bytes shared, {} bytes local", program.name,
                                 program.registers_per_thread, program.static_shared_bytes, program.stack_bytes());
  if (program.spill_bytes != 0) {
    text += fmt::format(", {} bytes of spill stores, {} bytes of spill loads", spilled(isa::Effect::Store),
                        spilled(isa::Effect::Load));
  }
  text += fmt::format("\n{:>5} {:>5}  {}\n", "op", "cost", "operation");
  for (Pc pc = 0; pc < program.ops.size(); ++pc) {
    const Op& op = program.ops[pc];
    const SourceLine& line = program.lines[op.line];
    text += fmt::format("{:5} {:5}  {:<56} // {}:{}\n", pc, op.instructions(), to_string(program, op), line.file,
                        line.line);
  }
  return text;
}

}  // namespace warpglass::simt
