#include "simt/estimate/sampled_policy.h"

#include "simt/estimate/extrapolation.h"
#include "simt/estimate/footprint.h"

namespace warpglass::simt::estimate {

void SampledPolicy::plan(Launch& launch) {
  constexpr std::size_t kShapesKept = 256;  // For each kernel.
  sampler_ = nullptr;
  // What such a kernel does depends on time, so it cannot be told from another launch or from its first waves.
  if (launch.executable.reads_clock || launch.executable.waits_on_other_blocks) return;
  std::map<LaunchConfig, Sampler>& by_shape = samplers_[&launch.kernel];
  if (by_shape.size() == kShapesKept && !by_shape.contains(launch.record.config)) by_shape.clear();
  sampler_ = &by_shape[launch.record.config];
  launch.coverage = sampler_->should_time_next() ? Coverage::Enough : Coverage::None;
}

exec::Measurement SampledPolicy::run(const Launch& launch, exec::Grid& grid) {
  exec::Measurement measured = launch.coverage == Coverage::Enough
                                   ? run_extrapolated(grid, launch.kernel.machine_code(), *launch.l2)
                                   : LaunchPolicy::run(launch, grid);
  if (sampler_ == nullptr) return measured;
  launch.is_timed() ? sampler_->remember(measured) : sampler_->estimate(measured);
  if (measured.timing == Timing::Estimated)
    warm_caches(*launch.l2, launch.environment.memory, launch.parameters, measured.launch);
  return measured;
}

}  // namespace warpglass::simt::estimate
