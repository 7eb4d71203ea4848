// How a process knows that `warpglass debug` started it.
#pragma once

#include <cstdlib>

namespace warpglass::simt {

/// Names the debugger's library.
inline constexpr const char* kDebuggerVariable = "WARPGLASS_DEBUGGER";

inline bool under_debugger() { return std::getenv(kDebuggerVariable) != nullptr; }

}  // namespace warpglass::simt
