// The parent of a program under `warpglass run`.
#pragma once

#include <string>

#include "simt/cuda/handover.h"

namespace warpglass::simt::cuda {

/// Unlike a shell, takes a program in the current folder by its bare name.
std::string locate_program(const std::string& name);

/// Runs the program with our libraries in place of NVIDIA's, passes signals on to it, and has `gathering` report what
/// it simulated. `arguments` begin with its name. Returns its exit status, unless a verdict (verdict.h) replaces that.
int supervise(const std::string& program, const Words& arguments, const SimulationOptions& options,
              Gathering& gathering);

}  // namespace warpglass::simt::cuda
