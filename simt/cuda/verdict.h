// How the simulator inside a program tells `warpglass run` what it found. The program's exit status cannot: it may be
// lost in a crash, or in a test runner or script between the two.
#pragma once

#include <optional>
#include <string>

namespace warpglass::simt::cuda {

/// Names the file that every simulating process adds its verdicts to.
inline constexpr const char* kVerdictVariable = "WARPGLASS_VERDICT_FILE";

/// An exit status; 0 only says that the simulator was used. Does nothing outside `warpglass run`.
void report_verdict(int status);

/// The status that outranks the others, or nothing if no process used the simulator.
std::optional<int> read_verdict(const std::string& file);

/// Of two of our exit statuses, the one that the interface puts first.
int outranking_status(int first, int second);

}  // namespace warpglass::simt::cuda
