// However the program ends, it prints the summary and writes the files that were asked for.
#pragma once

#include "warpglass/error.h"

namespace warpglass::simt::cuda {

/// Takes the signals that the program has left alone. Ctrl-C also stops a running kernel if it has not.
void watch_for_signals();

/// Whether this process was forked after its parent had started the device.
bool is_forked_from_simulator();

/// For a process that is about to call _exit, as the workers of Python's multiprocessing do.
extern "C" void __cudaFinishRun();

/// For `ncu --kill yes`.
[[noreturn]] void end_program_for_tool();

/// For what no error code can express: a hang, something unsupported, a bad option, Ctrl-C.
[[noreturn]] void end_program(const Error& error);

}  // namespace warpglass::simt::cuda
