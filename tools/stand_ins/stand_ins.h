// Our stand-ins for NVIDIA's command-line tools. Each takes the real tool's arguments, prints its layout, and returns
// the exit status. docs/courses.md says what they leave out.
#pragma once

#include "simt/cuda/process.h"

namespace warpglass::stand_ins {

using simt::cuda::Words;

int ncu(const Words& arguments);
int compute_sanitizer(const Words& arguments);
int nvidia_smi(const Words& arguments);

}  // namespace warpglass::stand_ins
