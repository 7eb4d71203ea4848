#include "simt/ptx/linker.h"

#include "simt/ptx/limits.h"

namespace warpglass::simt::ptx {
namespace {

template <class Item>
void store_at(std::vector<Item>& items, std::size_t index, Item item) {
  if (index == items.size()) items.emplace_back();
  items[index] = std::move(item);
}

std::uint32_t next_index(const auto& items) { return static_cast<std::uint32_t>(items.size()); }

}  // namespace

Linker::Block Linker::add_block(Block parent) {
  blocks_.push_back({.parent = parent});
  return blocks_.size() - 1;
}

void Linker::add_label(Block block, const Token& name, Operand meaning) {
  if (meaning.kind == Operand::Kind::List) tables_.emplace_back(block, name);
  if (!blocks_[block].labels.emplace(name.text, std::move(meaning)).second) {
    lexer_.malformed(name.line, "label '{}' is defined twice", name.text);
  }
}

void Linker::count_branch_targets(std::uint64_t count, int line) {
  branch_targets_ += count;
  if (branch_targets_ > kMaxBranchTargets) {
    lexer_.malformed(line, "jump tables hold more than {} labels in all", kMaxBranchTargets);
  }
}

std::optional<std::uint32_t> Linker::claim(const Token& name, Global global) {
  const auto [entry, is_new] = globals_.emplace(name.text, global);
  if (is_new) return global.index;
  Global& known = entry->second;
  if (known.kind != global.kind) lexer_.malformed(name.line, "'{}' names both a function and a variable", name.text);
  if (!global.is_defined || (known.is_defined && global.is_weak)) return std::nullopt;
  if (known.is_defined && !known.is_weak) lexer_.malformed(name.line, "'{}' is defined twice", name.text);
  known.is_defined = true;
  known.is_weak = global.is_weak;
  return known.index;
}

void Linker::add_variable(const Token& name, Variable variable, bool is_weak) {
  const auto index =
      claim(name, {Operand::Kind::ModuleVariable, next_index(module_.variables), !variable.is_extern, is_weak});
  if (index) store_at(module_.variables, *index, std::move(variable));
}

void Linker::add_function(const Token& name, Function function, std::vector<Block> blocks, bool is_weak) {
  const auto index =
      claim(name, {Operand::Kind::Function, next_index(module_.functions), function.is_defined, is_weak});
  if (!index) return;
  store_at(module_.functions, *index, std::move(function));
  store_at(instruction_blocks_, *index, std::move(blocks));
}

void Linker::add_alias(const Token& alias, const Token& target) { aliases_.emplace_back(alias, target); }

const Variable* Linker::find_variable(std::string_view name) const {
  const auto found = globals_.find(name);
  if (found == globals_.end() || found->second.kind != Operand::Kind::ModuleVariable) return nullptr;
  return &module_.variables[found->second.index];
}

const Operand* Linker::find_label(Block block, std::string_view name) const {
  for (; block != kModuleBlock; block = blocks_[block].parent) {
    const auto& labels = blocks_[block].labels;
    if (const auto found = labels.find(name); found != labels.end()) return &found->second;
  }
  return nullptr;
}

void Linker::resolve() {
  resolve_aliases();
  resolve_tables();
  for (Variable& variable : module_.variables) {
    for (Relocation& relocation : variable.relocations) resolve(relocation, variable.ptx_line);
  }
  for (std::size_t f = 0; f < module_.functions.size(); ++f) {
    std::vector<Instruction>& body = module_.functions[f].body;
    for (std::size_t i = 0; i < body.size(); ++i) {
      for (Operand& operand : body[i].operands) resolve(operand, instruction_blocks_[f][i], body[i].ptx_line);
    }
  }
}

void Linker::resolve_aliases() {
  for (const auto& [alias, target] : aliases_) {
    const auto found = globals_.find(target.text);
    if (found == globals_.end() || found->second.kind != Operand::Kind::Function || !found->second.is_defined) {
      lexer_.malformed(target.line, "an alias needs a defined function, and '{}' is not one", target.text);
    }
    const Global function = found->second;
    if (claim(alias, function)) globals_[alias.text] = function;
  }
}

void Linker::resolve_tables() {
  for (const auto& [block, name] : tables_) {
    for (Operand& target : blocks_[block].labels.at(name.text).elements) {
      const Operand* label = find_label(block, target.name);
      if (label == nullptr || label->kind != Operand::Kind::Label) {
        lexer_.malformed(name.line, "undeclared label '{}'", target.name);
      }
      target = *label;
    }
  }
}

void Linker::resolve(Operand& operand, Block block, int line) {
  for (Operand& element : operand.elements) resolve(element, block, line);
  if (operand.kind != Operand::Kind::Special) return;

  if (const Operand* label = find_label(block, operand.name)) {
    if (operand.value != 0) lexer_.malformed(line, "label '{}' cannot take an offset", operand.name);
    count_branch_targets(label->elements.size(), line);
    operand = *label;
  } else if (const auto found = globals_.find(operand.name); found != globals_.end()) {
    operand.kind = found->second.kind;
    operand.index = found->second.index;
  } else if (!operand.name.starts_with('%')) {
    lexer_.malformed(line, "undeclared name '{}'", operand.name);
  }
  if (operand.value != 0 && operand.kind != Operand::Kind::ModuleVariable) {
    lexer_.malformed(line, "'{}' is not a variable, so it cannot take an offset", operand.name);
  }
}

void Linker::resolve(Relocation& relocation, int line) {
  resolve(relocation.target, kModuleBlock, line);
  if (relocation.target.kind == Operand::Kind::Special) {
    lexer_.malformed(line, "undeclared name '{}'", relocation.target.name);
  }
}

}  // namespace warpglass::simt::ptx
