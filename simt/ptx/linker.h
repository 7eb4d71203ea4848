// The names that may be used before they are declared: labels, functions and a module's variables.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "simt/ptx/lexer.h"
#include "simt/ptx/module.h"

namespace warpglass::simt::ptx {

/// Until `Linker::resolve`, any such name is a Special operand.
inline Operand unresolved(std::string_view name) { return {.kind = Operand::Kind::Special, .name = std::string(name)}; }

class Linker {
 public:
  /// One pair of braces. Labels are visible throughout theirs, and in those within.
  using Block = std::size_t;
  static constexpr Block kModuleBlock = 0;

  Linker(const Lexer& lexer, Module& module) : lexer_(lexer), module_(module), blocks_(1) {}

  Block add_block(Block parent);
  /// `meaning` is a Label, a Prototype, or the List of a jump table.
  void add_label(Block block, const Token& name, Operand meaning);
  /// Counts labels against the limit on jump tables.
  void count_branch_targets(std::uint64_t count, int line);

  /// Declarations merge with their definition, and a weak definition gives way to another.
  void add_variable(const Token& name, Variable variable, bool is_weak);
  /// `blocks` holds the block of each instruction.
  void add_function(const Token& name, Function function, std::vector<Block> blocks, bool is_weak);
  void add_alias(const Token& alias, const Token& target);

  /// Among those declared so far; null if there is none.
  [[nodiscard]] const Variable* find_variable(std::string_view name) const;

  void resolve();

 private:
  struct Global {
    Operand::Kind kind{};
    std::uint32_t index = 0;
    bool is_defined = false;
    bool is_weak = false;
  };
  struct BlockLabels {
    Block parent = kModuleBlock;
    std::unordered_map<std::string_view, Operand> labels;
  };

  /// The index to store this declaration at, unless a better one is there.
  std::optional<std::uint32_t> claim(const Token& name, Global global);
  [[nodiscard]] const Operand* find_label(Block block, std::string_view name) const;
  void resolve_aliases();
  void resolve_tables();
  void resolve(Operand& operand, Block block, int line);
  void resolve(Relocation& relocation, int line);

  const Lexer& lexer_;
  Module& module_;
  std::unordered_map<std::string_view, Global> globals_;
  std::vector<BlockLabels> blocks_;
  std::vector<std::vector<Block>> instruction_blocks_;  ///< By function.
  std::vector<std::pair<Token, Token>> aliases_;
  std::vector<std::pair<Block, Token>> tables_;
  std::uint64_t branch_targets_ = 0;
};

}  // namespace warpglass::simt::ptx
