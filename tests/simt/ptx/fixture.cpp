#include "tests/simt/ptx/fixture.h"

#include <fmt/core.h>

#include <fstream>
#include <sstream>

namespace warpglass::simt::ptx {
namespace {

std::string joined(const std::vector<Operand>& operands, std::string_view separator = ", ") {
  std::string text;
  for (const Operand& operand : operands) text.append(text.empty() ? "" : separator).append(show(operand));
  return text;
}

}  // namespace

std::string show(const Operand& operand) {
  using enum Operand::Kind;
  const std::string offset = operand.value == 0 ? "" : fmt::format("{:+}", operand.value);
  const auto bits = static_cast<std::uint64_t>(operand.value);
  // clang-format off
  switch (operand.kind) {
    case Register: return fmt::format("{}r{}", operand.negated ? "!" : "", operand.index);
    case Special: return operand.name;
    case Integer: return std::to_string(operand.value);
    case Float32: return fmt::format("0f{:08X}", bits);
    case Float64: return fmt::format("0d{:016X}", bits);
    case Variable: return fmt::format("v{}{}", operand.index, offset);
    case ModuleVariable: return fmt::format("m{}{}", operand.index, offset);
    case Function: return fmt::format("f{}", operand.index);
    case Label: return fmt::format("L{}", operand.index);
    case Prototype: return "prototype";
    case Sink: return "_";
    case Address: return "[" + joined(operand.elements) + offset + "]";
    case Vector: return "{" + joined(operand.elements) + "}";
    case List: return "(" + joined(operand.elements) + ")";
    case Pair: return joined(operand.elements, "|");
  }
  // clang-format on
  return {};
}

std::string show(const Instruction& instruction) {
  const std::string guard = instruction.guard ? "@" + show(*instruction.guard) + " " : "";
  return guard + instruction.opcode + (instruction.operands.empty() ? "" : " ") + joined(instruction.operands);
}

std::string show(const Function& function) {
  std::string text;
  for (const Instruction& instruction : function.body) text += (text.empty() ? "" : " ") + show(instruction) + ";";
  return text;
}

std::string sample_text() {
  std::ostringstream text;
  text << std::ifstream(TESTS_DIR "/simt/ptx/sample.ptx").rdbuf();
  return text.str();
}

}  // namespace warpglass::simt::ptx
