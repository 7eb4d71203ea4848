#include "tools/course/host_ir.h"

#include <algorithm>
#include <array>

#include "simt/base/error.h"
#include "simt/base/text.h"

namespace warpglass::course {
namespace {

/// As the IR spells it. The assembler has macros, so only whole lines that are known can be trusted.
constexpr auto kHarmlessAssembly = std::to_array<std::string_view>({
    "",  // A barrier for the optimiser.
    "pause", "yield",
    R"(.pushsection wg_managed, 1, \22aw\22, @progbits)",  // These three are in wg/prelude.h.
    ".balign 4096", ".popsection",
    ".globl _ZSt21ios_base_library_initv",  // <iostream>
});

}  // namespace

void require_plain_host_code(std::string_view ir, std::string_view name) {
  for (const std::string_view line : split(ir, '\n')) {
    if ((line.starts_with("!llvm.dependent-libraries") || line.starts_with("!llvm.linker.options")) &&
        !line.ends_with("!{}")) {
      fail(ErrorKind::Unsupported, "{} asks for a library with #pragma comment, which a lesson's program may not",
           name);
    }
    // A string of the IR holds no quote and no line break, so every second piece is one.
    const std::vector<std::string_view> pieces = split(line, '"');
    for (std::size_t i = 0; i + 1 < pieces.size(); i += 2) {
      const bool is_assembly = pieces[i].find(" asm ") != std::string_view::npos;
      if (is_assembly && std::ranges::count(kHarmlessAssembly, pieces[i + 1]) == 0) {
        fail(ErrorKind::Unsupported, "{} has assembly in its host code, which a lesson's program may not have", name);
      }
    }
  }
}

}  // namespace warpglass::course
