#include "simt/ptx/module.h"

#include "simt/ptx/constant.h"
#include "simt/ptx/context.h"
#include "simt/ptx/declarations.h"
#include "simt/ptx/function.h"
#include "simt/ptx/line_info.h"
#include "simt/ptx/verify.h"

namespace warpglass::simt::ptx {
namespace {

void parse_target(Lexer& lexer, Module& module) {
  do {
    const Token target = lexer.expect_name("a target such as sm_80");
    if (target.text == "map_f64_to_f32") lexer.unsupported(target.line, "map_f64_to_f32 is not supported");
    module.is_debug |= target.text == "debug";
    if (target.text.starts_with("sm_") || target.text.starts_with("compute_")) module.target = target.text;
  } while (lexer.accept(","));
}

void parse_address_size(Lexer& lexer) {
  const int line = lexer.peek().line;
  const std::uint32_t bits = parse_count(lexer, "an address size");
  if (bits == 32) lexer.unsupported(line, ".address_size 32 is not supported; compile for a 64-bit host");
  if (bits != 64) lexer.malformed(line, ".address_size must be 32 or 64, not {}", bits);
}

void parse_alias(Lexer& lexer, Linker& linker) {
  const Token alias = lexer.expect_name("a function name");
  lexer.expect(",");
  linker.add_alias(alias, lexer.expect_name("a function name"));
  lexer.expect(";");
}

void skip_section(Lexer& lexer) {
  lexer.expect(Token::Kind::Directive, "a section name");
  lexer.expect("{");
  lexer.skip_past("}");
}

void parse_module_variables(Context& context, Linkage linkage) {
  Lexer& lexer = context.lexer;
  if (lexer.at(".reg") || lexer.at(".local") || lexer.at(".param")) {
    lexer.malformed(lexer.peek().line, "a {} declaration belongs inside a function", lexer.peek().text);
  }
  const Specifiers specifiers = parse_specifiers(lexer);
  do {
    const Token name = lexer.expect_name("a variable name");
    context.linker.add_variable(name, parse_variable(lexer, name, specifiers, linkage), linkage.is_weak);
  } while (lexer.accept(","));
  lexer.expect(";");
}

void parse_definition(Context& context) {
  Lexer& lexer = context.lexer;
  const Linkage linkage = parse_linkage(lexer);
  if (lexer.at(".entry") || lexer.at(".func")) {
    parse_function(context, linkage);
  } else if (at_declaration(lexer)) {
    parse_module_variables(context, linkage);
  } else {
    lexer.expected("a PTX directive such as .version, .entry or .global");
  }
}

void parse_module_statement(Context& context) {
  Lexer& lexer = context.lexer;
  if (lexer.accept(".version")) {
    lexer.expect(Token::Kind::Number, "a version such as 8.0");
  } else if (lexer.accept(".target")) {
    parse_target(lexer, context.module);
  } else if (lexer.accept(".address_size")) {
    parse_address_size(lexer);
  } else if (lexer.accept(".file")) {
    parse_file(lexer, context.module);
  } else if (lexer.accept(".loc")) {
    LineTracker().parse_loc(lexer);  // No instruction can follow it.
  } else if (lexer.accept(".section")) {
    skip_section(lexer);
  } else if (lexer.accept(".pragma")) {
    context.no_unroll |= parse_pragma(lexer);
  } else if (lexer.accept(".alias")) {
    parse_alias(lexer, context.linker);
  } else if (!lexer.accept(";")) {
    parse_definition(context);
  }
}

}  // namespace

Module parse(std::string_view text, std::string_view name) {
  Context context(text, name);
  while (!context.lexer.at(Token::Kind::End)) parse_module_statement(context);
  context.linker.resolve();
  drop_locations_without_file(context.module);
  verify(context.module);
  return std::move(context.module);
}

}  // namespace warpglass::simt::ptx
