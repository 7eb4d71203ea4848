// Reading what the compilers write.
#pragma once

#include <string>
#include <string_view>

#include "simt/cuda/process.h"

namespace warpglass::simt::cuda {

/// Throws ErrorKind::Unsupported if the errors show that the program needs a part of CUDA that we lack, and
/// ErrorKind::Compile otherwise. The message is `what`, then the compiler's own output.
[[noreturn]] void fail_to_build(std::string_view what, std::string_view output);

/// The files that have errors, each once.
Words files_with_errors(std::string_view output);

/// The prerequisites in a Makefile rule as `-MD` writes it, and a rule made of such a list.
Words read_dependencies(std::string_view rule);
std::string write_dependencies(std::string_view target, const Words& files);

}  // namespace warpglass::simt::cuda
