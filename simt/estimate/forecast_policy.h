#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "simt/estimate/relocation.h"
#include "simt/estimate/sampled_policy.h"
#include "simt/estimate/uncomputed_steering.h"

namespace warpglass::simt::estimate {

/// `--mode forecast`. Each *shape* of launch first has a dry run, which counts and addresses and stores nothing. If it
/// is small or makes indices, and all that it reads is known, it then runs as in `sampled` mode. Otherwise its values
/// are left out, and its time is estimated from the dry run.
///
/// A later launch of the same shape differs only in where its arrays lie, so it has no dry run. The footprint is moved
/// there and passes through L2, and the launch takes the time of one that found as much in it.
class ForecastPolicy final : public SampledPolicy {
 public:
  using SampledPolicy::SampledPolicy;

  void plan(Launch& launch) override;
  exec::Measurement run(const Launch& launch, exec::Grid& grid) override;
  void finish(Launch& launch, exec::Measurement& measured) override;

 private:
  struct DryRun {
    exec::Measurement counts;
    Survey survey;
    std::exception_ptr error;
  };
  struct Timed {
    timing::L2Cache::Moved moved;
    exec::Measurement measured;
    std::uint64_t repeats = 0;
  };
  /// What is known of a shape.
  struct Known {
    Reach reach;
    Relocation relocation;
    Counters counts;
    Footprint footprint;  ///< This and the next are empty until its values have been left out.
    std::vector<Timed> times;
  };
  /// A kernel, its grid and block, its carve-out, and the parameters that steer it, with each pointer cut down to its
  /// alignment.
  using Shape = std::tuple<const LoadedKernel*, LaunchConfig, std::uint64_t, std::vector<std::uint64_t>>;

  void identify(const Launch& launch);
  void run_dry(const Launch& launch);
  void remember(const Launch& launch);
  void run_as_usual(Launch& launch);
  void time(const Launch& launch, exec::Measurement& measured);
  void time_afresh(const Launch& launch, exec::Measurement& measured, bool is_due);

  std::map<Shape, Known> shapes_;
  std::uint64_t kept_runs_ = 0;
  UncomputedSteering steering_;
  std::map<const Launch*, ReachRecorder> running_;  // More than one, if some are set aside.

  // Of the launch in hand.
  Shape shape_;
  std::vector<std::uint64_t> pointers_;
  Reach reach_;
  Known* known_ = nullptr;  // If it stands for this launch.
  std::optional<DryRun> dry_;
};

}  // namespace warpglass::simt::estimate
