#include "simt/ptx/declarations.h"

#include <bit>
#include <ranges>

#include "simt/ptx/constant.h"
#include "simt/ptx/initializer.h"
#include "simt/ptx/limits.h"

namespace warpglass::simt::ptx {
namespace {

std::optional<Space> space_at(const Lexer& lexer) {
  return lexer.at(Token::Kind::Directive) ? parse_space(lexer.peek().text.substr(1)) : std::nullopt;
}

std::uint32_t parse_alignment(Lexer& lexer) {
  const int line = lexer.peek().line;
  const std::uint32_t alignment = parse_count(lexer, "an alignment", 1, kMaxAlignment);
  if (!std::has_single_bit(alignment)) lexer.malformed(line, "alignment {} is not a power of two", alignment);
  return alignment;
}

// It describes what the parameter points to, not the parameter.
void skip_pointer_attribute(Lexer& lexer) {
  if (space_at(lexer)) lexer.take();
  if (lexer.accept(".align")) parse_alignment(lexer);
}

void parse_type_specifier(Lexer& lexer, Specifiers& specifiers) {
  const Token token = lexer.take();
  if (token.text == ".texref" || token.text == ".surfref" || token.text == ".samplerref") {
    lexer.unsupported(token.line, "texture and surface references ({}) are not supported", token.text);
  }
  const bool is_wide = token.text == ".b128";
  const auto type = is_wide ? Type::B64 : parse_type(token.text.substr(1));
  if (!type) lexer.malformed(token.line, "unknown type '{}'", token.text);
  if (specifiers.type != Type::None) lexer.malformed(token.line, "'{}' is a second type", token.text);
  if (is_wide && specifiers.width != 1) lexer.malformed(token.line, "there are no vectors of .b128");
  specifiers.type = *type;
  if (is_wide) specifiers.width = 2;
}

Shape parse_dimensions(Lexer& lexer, const Token& name) {
  Shape shape;
  while (lexer.accept("[")) {
    const std::int64_t size = lexer.at("]") ? 0 : parse_integer(lexer, "an array size");
    lexer.expect("]");
    if (size < 0) lexer.malformed(name.line, "'{}' has a negative size", name.text);
    if (size == 0 && !shape.empty()) lexer.malformed(name.line, "only the first size of '{}' may be empty", name.text);
    if (shape.size() == kMaxNesting) lexer.malformed(name.line, "'{}' has over {} dimensions", name.text, kMaxNesting);
    shape.push_back(static_cast<std::uint64_t>(size));
  }
  return shape;
}

// Checks the rows even of an array whose first dimension is still unknown.
std::uint64_t checked_bytes(const Lexer& lexer, const Variable& variable, const Shape& shape) {
  const std::uint64_t limit = variable.space == Space::Global ? kMaxGlobalBytes : kMaxOtherBytes;
  std::uint64_t bytes = size_of(variable.type);
  for (const std::uint64_t size : std::views::reverse(shape)) {
    if (size > limit / bytes) {
      lexer.malformed(variable.ptx_line, "'{}' is too large: a .{} variable holds at most {} bytes", variable.name,
                      to_string(variable.space), limit);
    }
    bytes *= size;
  }
  return bytes;
}

}  // namespace

Linkage parse_linkage(Lexer& lexer) {
  if (lexer.accept(".extern")) return {.is_extern = true};
  if (lexer.accept(".weak") || lexer.accept(".common")) return {.is_weak = true};
  lexer.accept(".visible");
  return {};
}

bool at_declaration(const Lexer& lexer) { return lexer.at(".reg") || lexer.at(".tex") || space_at(lexer); }

bool parse_attributes(Lexer& lexer) {
  bool is_managed = false;
  lexer.expect("(");
  do {
    if (lexer.accept(".unified")) {
      lexer.skip_past(")");
    } else {
      lexer.expect(".managed");
      is_managed = true;
    }
  } while (lexer.accept(","));
  lexer.expect(")");
  return is_managed;
}

Specifiers parse_specifiers(Lexer& lexer) {
  const int line = lexer.peek().line;
  if (lexer.at(".tex")) lexer.unsupported(line, "texture references (.tex) are not supported");
  Specifiers specifiers{.is_register = lexer.at(".reg"), .space = space_at(lexer).value_or(Space::Generic)};
  lexer.take();
  while (lexer.at(Token::Kind::Directive)) {
    if (lexer.accept(".align")) {
      specifiers.alignment = parse_alignment(lexer);
    } else if (lexer.accept(".attribute")) {
      specifiers.is_managed = parse_attributes(lexer);
    } else if (lexer.accept(".ptr")) {
      skip_pointer_attribute(lexer);
    } else if (lexer.at(".v2") || lexer.at(".v4") || lexer.at(".v8")) {
      specifiers.width = static_cast<std::uint32_t>(lexer.take().text[2] - '0');
    } else {
      parse_type_specifier(lexer, specifiers);
    }
  }
  if (specifiers.type == Type::None) lexer.expected("a type such as .u32");
  if (specifiers.type == Type::Pred && !specifiers.is_register) lexer.malformed(line, "only a register can be a .pred");
  return specifiers;
}

Variable parse_variable(Lexer& lexer, const Token& name, const Specifiers& specifiers, Linkage linkage) {
  if (lexer.at("<")) lexer.unsupported(name.line, "ranges like {}<N> are supported only for registers", name.text);
  Shape shape = parse_dimensions(lexer, name);
  Variable variable{
      .name = std::string(name.text),
      .space = specifiers.space,
      .type = specifiers.type,
      .alignment = specifiers.alignment != 0 ? specifiers.alignment : size_of(specifiers.type) * specifiers.width,
      .is_array = !shape.empty(),
      .is_extern = linkage.is_extern,
      .is_managed = specifiers.is_managed,
      .ptx_line = name.line,
      .element_bytes = size_of(specifiers.type) * specifiers.width,
      .extents = shape};
  if (specifiers.width > 1) shape.push_back(specifiers.width);
  variable.bytes = checked_bytes(lexer, variable, shape);
  if (!lexer.accept("=")) return variable;

  if (linkage.is_extern || (variable.space != Space::Global && variable.space != Space::Const)) {
    lexer.malformed(name.line, "'{}' is .{}, so it cannot have an initializer", name.text,
                    linkage.is_extern ? "extern" : to_string(variable.space));
  }
  parse_initializer(lexer, variable, shape);
  variable.bytes = checked_bytes(lexer, variable, shape);
  return variable;
}

}  // namespace warpglass::simt::ptx
