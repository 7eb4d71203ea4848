// The time that the program sees: real time in its own code, and simulated time in CUDA calls. This library replaces
// the C library's clock_gettime, gettimeofday, time and clock, which std::chrono and OpenMP call in turn.
#pragma once

#include <cstdint>

namespace warpglass::simt::cuda {

/// The program's monotonic clock.
std::int64_t program_time_ns();

/// Stops the program's clocks. The calling thread, which is about to simulate, sees real time.
void pause_program_time();
void resume_program_time(std::int64_t simulated_ns);
bool is_program_time_paused();

}  // namespace warpglass::simt::cuda
