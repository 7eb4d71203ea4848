#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <optional>
#include <tuple>

#include "simt/estimate/l2_state.h"
#include "simt/estimate/likeness.h"
#include "simt/estimate/sm_sample.h"
#include "simt/estimate/survey.h"
#include "simt/gpu/launch_policy.h"

namespace warpglass::simt::estimate {

/// Whether what a kernel does depends on time, so that it cannot be executed first and timed afterwards.
inline bool must_be_timed(const exec::Executable& code) {
  return code.reads_clock || code.waits_on_other_blocks || code.calls_runtime;
}

/// `--mode sampled`. A launch executes untimed, under a Surveyor, and its footprint passes through L2. Its time then
/// comes from the first of these that holds:
///
/// 1. an earlier launch with the same Likeness;
/// 2. an SmSample, if the launch is large and the sample's two SMs agree;
/// 3. a Rerun on the whole GPU, as in `timed` mode.
class SampledPolicy : public LaunchPolicy {
 public:
  explicit SampledPolicy(Verdict verdict) : verdict_(verdict) {}

  void plan(Launch& launch) override;
  exec::Measurement run(const Launch& launch, exec::Grid& grid) override;
  void finish(Launch& launch, exec::Measurement& measured) override;
  void caches_flushed() override;

  /// That of the latest launch, if its time came from one.
  [[nodiscard]] const SmSample* sample() const { return sample_ ? &*sample_ : nullptr; }

 protected:
  /// Before each launch.
  void begin(const Launch& launch);
  /// Gives the counts their timing, and leaves L2 as the launch does. Returns the footprint that stood for it there,
  /// which lasts as long as the survey and until the next call, or null if none did.
  const Footprint* estimate(const Launch& launch, Survey& survey, exec::Measurement& measured, bool is_due = false);
  /// A sample's error would come back with every repeat. Once there have been enough to pay for it, the launch is due
  /// to be timed whole.
  [[nodiscard]] bool is_due_after(std::uint64_t repeats, const Launch& launch, const exec::Measurement& timed) const;
  /// What that footprint moved.
  [[nodiscard]] const L2Traffic& traffic() const { return traffic_; }

  std::optional<L2State> l2_;

 private:
  struct Precedent {
    Likeness likeness;
    exec::Measurement measured;
    std::uint64_t repeats = 0;
  };
  /// A kernel, its grid and block, and its carve-out.
  using Shape = std::tuple<const LoadedKernel*, LaunchConfig, std::uint64_t>;

  const Footprint* pass_through_l2(const Launch& launch, const Survey& survey, Haste haste);
  void show_one_sm(const Launch& launch, const Survey& survey) const;

  Verdict verdict_;
  std::map<Shape, std::list<Precedent>> precedents_;  // The one that was used last comes first.
  std::size_t precedent_count_ = 0;
  std::map<std::uint64_t, Footprint> paced_;  // By a hash of the kernel, its footprint and its inputs.
  std::uint64_t paced_runs_ = 0;
  // How many instructions and sectors may still be timed whole for the sake of finer detail: a few seconds' worth at
  // first, and then a share of all that executes. A larger launch is estimated in a hurry.
  std::uint64_t patience_ = 32'000'000;

  // Of the launch in hand.
  std::optional<Surveyor> surveyor_;
  L2Traffic traffic_;
  std::optional<SmSample> sample_;
};

}  // namespace warpglass::simt::estimate
