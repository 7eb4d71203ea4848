#pragma once

#include "simt/cuda/compiler/compiler.h"
#include "tools/cli/command_line.h"

namespace warpglass::cli {

/// Declares -I, -D, -G, --std, --maxrregcount and --compiler, for a command that compiles CUDA before it runs it.
void add_compile_options(CommandLine& line, simt::cuda::CompileOptions& options);

/// Prints the compiler's warnings, and returns the file it made.
std::string take_product(const simt::cuda::Product& product);

/// The text of a .ptx file, or what a .cu file compiles to.
std::string ptx_of_file(const std::string& file, const simt::cuda::CompileOptions& options);

}  // namespace warpglass::cli
