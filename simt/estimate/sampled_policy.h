#pragma once

#include <map>

#include "simt/estimate/sampler.h"
#include "simt/gpu/launch_policy.h"

namespace warpglass::simt::estimate {

/// `--mode sampled`: executes every launch, times those that are new, and estimates the rest from them.
class SampledPolicy final : public LaunchPolicy {
 public:
  void plan(Launch& launch) override;
  exec::Measurement run(const Launch& launch, exec::Grid& grid) override;

 private:
  std::map<const LoadedKernel*, std::map<LaunchConfig, Sampler>> samplers_;
  Sampler* sampler_ = nullptr;  // That of the launch in hand, if it can have one.
};

}  // namespace warpglass::simt::estimate
