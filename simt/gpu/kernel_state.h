#pragma once

#include <map>

#include "simt/check/replay.h"
#include "simt/exec/executable.h"
#include "simt/gpu/loaded_module.h"
#include "simt/gpu/sampler.h"
#include "simt/timing/machine_code.h"

namespace warpglass::simt {

struct LoadedKernel::State {
  State(Program program, const DeviceSpec& device)
      : executable(std::move(program)), machine_code(executable.program, device) {}

  exec::Executable executable;
  timing::MachineCode machine_code;
  std::map<LaunchConfig, Sampler> samplers;
  // Made at the first launch that is checked, if there is anything to replay.
  bool has_planned_replay = false;
  std::optional<exec::Executable> debug_build;
  std::optional<check::Replayer> replayer;
};

}  // namespace warpglass::simt
