#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include "simt/estimate/l2_backlog.h"
#include "simt/estimate/sampled_policy.h"
#include "simt/estimate/uncomputed_steering.h"

namespace warpglass::simt::estimate {

/// `--mode forecast`. Each *shape* of launch first has a dry run, which counts and addresses and stores nothing. If it
/// is small or makes indices, and all that it reads is known, it then runs as in `sampled` mode. Otherwise its values
/// are left out, and its time is estimated from the dry run.
///
/// A later launch of the same shape differs only in where its arrays lie, so it has no dry run. It takes the time of
/// one that found as much in L2, which its context tells, or else a pass of the footprint, moved to those arrays. So
/// does one whose parameters differ, such as by a seed, once its dry run has shown the same counts.
class ForecastPolicy final : public SampledPolicy {
 public:
  using SampledPolicy::SampledPolicy;

  void plan(Launch& launch) override;
  exec::Measurement run(const Launch& launch, exec::Grid& grid) override;
  void finish(Launch& launch, exec::Measurement& measured) override;
  void caches_flushed() override;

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
  /// Of launches that count alike and reach arrays of the same sizes.
  struct Times {
    std::vector<Timed> timed;
    std::map<std::uint64_t, timing::L2Cache::Moved> moved_in;  ///< By context; see L2Backlog.
  };
  /// What is known of a shape.
  struct Known {
    Reach reach;
    Relocation relocation;
    Counters counts;
    std::shared_ptr<const Footprint> footprint;  ///< Null until its values have been left out.
  };
  /// A kernel, its grid and block, its carve-out, and the parameters that steer it, with each pointer cut down to its
  /// alignment.
  using Shape = std::tuple<const LoadedKernel*, LaunchConfig, std::uint64_t, std::vector<std::uint64_t>>;

  void identify(const Launch& launch);
  void run_dry(const Launch& launch);
  void remember(const Launch& launch);
  void run_as_usual(Launch& launch);
  void time(const Launch& launch, exec::Measurement& measured);
  void time_afresh(const Launch& launch, Times& times, exec::Measurement& measured, bool is_due);
  std::shared_ptr<const Footprint> keep(const Launch& launch, Footprint footprint);

  std::map<Shape, Known> shapes_;
  std::map<std::uint64_t, Times> times_;  // By a hash of what they have in common.
  std::uint64_t kept_runs_ = 0;
  UncomputedSteering steering_;
  L2Backlog backlog_;
  std::map<const Launch*, ReachRecorder> running_;  // More than one, if some are set aside.

  // Of the launch in hand.
  Shape shape_;
  std::vector<std::uint64_t> pointers_;
  Reach reach_;
  std::uint64_t context_ = 0;
  Known* known_ = nullptr;  // If it stands for this launch.
  std::optional<DryRun> dry_;
};

}  // namespace warpglass::simt::estimate
