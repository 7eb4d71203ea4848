#include "simt/estimate/rerun.h"

#include <algorithm>

namespace warpglass::simt::estimate {
namespace {

exec::Environment environment_of(const Launch& launch, const Variation& variation, exec::Journal& before) {
  exec::Environment environment = launch.environment;
  environment.threads = variation.threads;
  environment.instruments = variation.instruments;
  environment.journal = &before;
  environment.most_blocks = variation.most_blocks;
  environment.max_instructions = variation.max_instructions.value_or(environment.max_instructions);
  if (!variation.shows_progress) environment.progress = nullptr;
  return environment;
}

}  // namespace

bool is_steered_by_memory(const exec::Executable& executable) {
  return std::ranges::any_of(executable.without_values().steps, [](const exec::Step& step) {
    return step.has_value && step.accesses_memory() && step.result_count != 0 &&
           (step.access.space == Space::Global || step.access.space == Space::Generic);
  });
}

Rerun::Rerun(const Launch& launch, const Variation& variation)
    : before_(&launch.journal),
      grid(launch.counting_code(), launch.record.config, variation.occupancy.value_or(launch.record.occupancy),
           launch.parameters, environment_of(launch, variation, before_)),
      code(variation.code != nullptr ? *variation.code : launch.kernel.machine_code()) {}

}  // namespace warpglass::simt::estimate
