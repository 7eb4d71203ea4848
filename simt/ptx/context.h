#pragma once

#include <string>
#include <string_view>

#include "simt/ptx/lexer.h"
#include "simt/ptx/linker.h"
#include "simt/ptx/module.h"

namespace warpglass::simt::ptx {

/// What the parts of the parser share while they read one module.
struct Context {
  Context(std::string_view text, std::string_view name) : lexer(text, name), module{.name = std::string(name)} {}

  Lexer lexer;
  Module module;
  Linker linker{lexer, module};
  bool no_unroll = false;  ///< By a pragma outside all functions.
};

}  // namespace warpglass::simt::ptx
