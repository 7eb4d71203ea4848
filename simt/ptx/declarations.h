// Declarations of variables and registers, wherever they stand.
#pragma once

#include <cstdint>

#include "simt/ptx/lexer.h"
#include "simt/ptx/module.h"

namespace warpglass::simt::ptx {

struct Linkage {
  bool is_extern = false;
  bool is_weak = false;
};

/// What the names of one declaration share: ".global .align 16 .v4 .f32".
struct Specifiers {
  bool is_register = false;
  Space space{};
  Type type{};
  std::uint32_t width = 1;      ///< Of a vector. A .b128 is taken as two .b64.
  std::uint32_t alignment = 0;  ///< 0 if not given.
  bool is_managed = false;
};

Linkage parse_linkage(Lexer& lexer);

/// Whether a state space comes next.
bool at_declaration(const Lexer& lexer);

Specifiers parse_specifiers(Lexer& lexer);

/// Reads what follows ".attribute", and says whether it holds .managed.
bool parse_attributes(Lexer& lexer);

/// Reads the dimensions and the initializer that follow `name`.
Variable parse_variable(Lexer& lexer, const Token& name, const Specifiers& specifiers, Linkage linkage);

}  // namespace warpglass::simt::ptx
