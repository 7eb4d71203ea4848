#include "simt/ptx/scopes.h"

#include <charconv>
#include <ranges>

namespace warpglass::simt::ptx {

void Scopes::declare(const Token& name, Symbol symbol) {
  if (name.text == "_") return;  // A prototype's unnamed parameter.
  Scope& scope = open_.back();
  const auto match = match_range(scope, name.text);
  if ((match && match->inside()) || !scope.symbols.emplace(name.text, symbol).second) {
    lexer_.malformed(name.line, "'{}' is declared twice", name.text);
  }
}

Symbol Scopes::declare_register(const Token& name, Type type, std::uint32_t width) {
  const Symbol symbol = add_registers(name.text, type, width);
  declare(name, symbol);
  return symbol;
}

void Scopes::declare_range(const Token& prefix, Type type, std::uint32_t width, std::uint32_t count) {
  if (!open_.back().ranges.emplace(prefix.text, Range{type, width, count}).second) {
    lexer_.malformed(prefix.line, "'{}<>' is declared twice", prefix.text);
  }
}

std::optional<Symbol> Scopes::find(std::string_view name, int line) {
  std::optional<RangeMatch> overrun;
  for (Scope& scope : std::views::reverse(open_)) {
    if (const auto found = scope.symbols.find(name); found != scope.symbols.end()) return found->second;
    const auto match = match_range(scope, name);
    if (match && match->inside()) {
      return range_member(*match, name);
    }
    if (!overrun) overrun = match;
  }
  // Without a %, the name may still be a label or belong to the module.
  if (overrun && name.starts_with('%')) {
    lexer_.malformed(line, "undeclared register '{}': it is not among {}<{}>", name, overrun->prefix,
                     overrun->range->count);
  }
  return std::nullopt;
}

// A prefix may itself end in digits, so each way to split the trailing ones is tried.
std::optional<Scopes::RangeMatch> Scopes::match_range(Scope& scope, std::string_view name) {
  constexpr std::size_t kMaxDigits = 18;
  std::optional<RangeMatch> match;
  for (std::size_t digits = 1; digits < name.size() && digits <= kMaxDigits; ++digits) {
    const std::string_view suffix = name.substr(name.size() - digits);
    if (suffix[0] < '0' || suffix[0] > '9') break;
    const auto found = scope.ranges.find(name.substr(0, name.size() - digits));
    if (found == scope.ranges.end()) continue;
    std::uint64_t number = 0;
    std::from_chars(suffix.data(), suffix.data() + suffix.size(), number);
    match = {found->first, &found->second, number};
    if (match->inside()) break;
  }
  return match;
}

Symbol Scopes::range_member(const RangeMatch& match, std::string_view name) {
  auto& members = match.range->members;
  const auto [member, is_new] = members.try_emplace(match.number);
  if (is_new) member->second = add_registers(name, match.range->type, match.range->width);
  return member->second;
}

Symbol Scopes::add_registers(std::string_view name, Type type, std::uint32_t width) {
  const Symbol symbol{Operand::Kind::Register, static_cast<std::uint32_t>(function_.registers.size()), width};
  for (std::uint32_t i = 0; i < width; ++i) {
    function_.registers.push_back({width == 1 ? std::string(name) : fmt::format("{}.{}", name, "xyzw4567"[i]), type});
  }
  return symbol;
}

}  // namespace warpglass::simt::ptx
