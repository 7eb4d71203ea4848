// One instruction: its guard, opcode and operands.
#pragma once

#include <vector>

#include "simt/ptx/context.h"
#include "simt/ptx/scopes.h"

namespace warpglass::simt::ptx {

class InstructionParser {
 public:
  InstructionParser(Context& context, Scopes& scopes, const Function& function)
      : context_(context), lexer_(context.lexer), scopes_(scopes), function_(function) {}

  /// p or !p, as follows "@".
  Operand predicate();
  /// Reads what follows the opcode, up to and including the semicolon.
  Instruction instruction(const Token& opcode);

 private:
  Operand operand(std::string_view mnemonic);
  Operand group(Operand::Kind kind, std::string_view close);
  Operand address();
  Operand array_element(Operand array, std::string_view mnemonic);
  Operand scalar();
  Operand constant();
  Operand named(const Token& token);
  [[nodiscard]] Operand component(const Token& token, Symbol symbol) const;

  Context& context_;
  Lexer& lexer_;
  Scopes& scopes_;
  const Function& function_;
  std::vector<Operand> operands_;  ///< Reused, so that each instruction's are allocated once.
};

}  // namespace warpglass::simt::ptx
