// Clang's front end sees only a virtual file system, but the assembler and the linker see the real one. A program can
// reach them in two ways: with assembly, which has .incbin and .include, and with requests to link a library.
#pragma once

#include <string_view>

namespace warpglass::course {

/// Throws ErrorKind::Unsupported if the LLVM IR of a program's host half has either. `name` is for the message.
void require_plain_host_code(std::string_view ir, std::string_view name);

}  // namespace warpglass::course
