// The registers and variables that are visible at a point in a function.
#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "simt/ptx/lexer.h"
#include "simt/ptx/module.h"

namespace warpglass::simt::ptx {

struct Symbol {
  Operand::Kind kind{};
  std::uint32_t index = 0;
  std::uint32_t width = 1;  ///< A vector is this many registers, from `index` on.
};

class Scopes {
 public:
  /// Starts with one scope open, for the parameters. Registers are added to `function`.
  Scopes(const Lexer& lexer, Function& function) : lexer_(lexer), function_(function), open_(1) {}

  void open() { open_.emplace_back(); }
  void close() { open_.pop_back(); }

  void declare(const Token& name, Symbol symbol);
  Symbol declare_register(const Token& name, Type type, std::uint32_t width);
  /// %r<count>. It costs nothing until its registers are used, whatever the count.
  void declare_range(const Token& prefix, Type type, std::uint32_t width, std::uint32_t count);

  /// The innermost declaration. Throws for a %name that is past the end of a range.
  std::optional<Symbol> find(std::string_view name, int line);

 private:
  struct Range {
    Type type{};
    std::uint32_t width = 1;
    std::uint32_t count = 0;
    std::unordered_map<std::uint64_t, Symbol> members;  ///< By number, since %r01 is %r1.
  };
  struct Scope {
    std::unordered_map<std::string_view, Symbol> symbols;
    std::unordered_map<std::string_view, Range> ranges;
  };
  struct RangeMatch {
    std::string_view prefix;
    Range* range = nullptr;
    std::uint64_t number = 0;

    [[nodiscard]] bool inside() const { return number < range->count; }
  };

  static std::optional<RangeMatch> match_range(Scope& scope, std::string_view name);
  Symbol range_member(const RangeMatch& match, std::string_view name);
  Symbol add_registers(std::string_view name, Type type, std::uint32_t width);

  const Lexer& lexer_;
  Function& function_;
  std::vector<Scope> open_;
};

}  // namespace warpglass::simt::ptx
