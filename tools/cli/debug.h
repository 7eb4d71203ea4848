// What `debug` and `lesson debug` share.
#pragma once

#include "simt/cuda/compiler/compiler.h"
#include "tools/cli/command_line.h"
#include "tools/debug/request.h"

namespace warpglass::cli {

inline constexpr std::string_view kDebuggerOptionsHelp = R"(Debugging:
  -x FILE       run the commands in this file first
  -ex COMMAND   run this command first; both may be repeated
  --batch       quit after those, and read no commands from standard input
)";

/// Takes gdb's options, which one dash does not make short ones, and returns the other words.
simt::cuda::Words take_debugger_options(const CommandLine& line, debug::Request& request);

/// Runs another command of this program in that folder, and returns its exit status as a shell would give it.
int run_own_command(const simt::cuda::Words& words, const std::filesystem::path& folder = ".");

/// Compiles the files into `request.modules`, and takes commands until the user quits. From here on, every device of
/// this process and of its children is under the debugger. Returns the exit status.
int run_debugger(debug::Request& request, const simt::cuda::Words& files, const simt::cuda::CompileOptions& compile);

inline constexpr std::string_view kLessonDebugSummary =
    "Step through a kernel in the debugger, at the size where it fails";
int lesson_debug_action(CommandLine& line);

}  // namespace warpglass::cli
