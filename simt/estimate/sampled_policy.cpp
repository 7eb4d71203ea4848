#include "simt/estimate/sampled_policy.h"

#include <algorithm>
#include <utility>

#include "simt/base/hash.h"
#include "simt/estimate/one_sm.h"
#include "simt/estimate/paced_footprint.h"
#include "simt/estimate/scaling.h"
#include "simt/timing/issue.h"
#include "simt/timing/timed_launch.h"

namespace warpglass::simt::estimate {
namespace {

/// Passes the events of a rerun's timing on to the launch's instruments, which have seen its execution already.
class TimingRelay final : public Instrument {
 public:
  explicit TimingRelay(const Launch& launch) : to_(launch.environment.instruments) {}

  [[nodiscard]] bool follows_sm(std::uint32_t sm) const override {
    return std::ranges::any_of(to_, [&](const Instrument* each) { return each->follows_sm(sm); });
  }
  void issued(const timing::Issue& issue) override {
    for (Instrument* each : to_) {
      if (each->follows_sm(issue.sm)) each->issued(issue);
    }
  }
  void block_ended(const BlockSpan& span) override {
    for (Instrument* each : to_) each->block_ended(span);
  }
  void dram_traffic(std::uint64_t begin, std::uint64_t end, std::uint64_t read, std::uint64_t written) override {
    for (Instrument* each : to_) each->dram_traffic(begin, end, read, written);
  }

 private:
  const std::vector<Instrument*>& to_;
};

void time_whole(const Launch& launch, exec::Measurement& measured) {
  TimingRelay relay(launch);
  Rerun rerun(launch, {.instruments = {&relay}, .threads = launch.environment.threads});
  take_timing(measured, timing::TimedLaunch(rerun.grid, rerun.code, *launch.l2).run());
  add_up_again(measured);
  measured.timing = Timing::Simulated;
}

// In instructions and sectors, for each SM. On `a100`, timing so many takes some 30 ms, and a quarter of a second.
constexpr std::uint64_t kLittleWork = 2000;
constexpr std::uint64_t kModestWork = 16'000;

std::uint64_t work_of(const Launch& launch, const Counters& counters) {
  return all_work_of(counters) / launch.environment.device.sm_count;
}

bool may_be_sampled(const Launch& launch, const Counters& counters, const L2Traffic& traffic, bool in_a_hurry) {
  constexpr std::uint64_t kFewestSms = 8;
  // Without the other blocks, an atomic would give another value, and its block might do something else.
  const bool heeds_other_blocks = std::ranges::any_of(launch.counting_code().steps, [](const exec::Step& step) {
    return step.commits && step.has_value && step.result_count != 0;
  });
  // If a launch evicts, what stays in L2 depends on its exact order, and later launches depend on that.
  const std::uint64_t least_work = traffic.evicted_lines == 0 || in_a_hurry ? kLittleWork : kModestWork;
  return std::min<std::uint64_t>(launch.environment.device.sm_count, launch.record.config.grid.volume()) >=
             kFewestSms &&
         work_of(launch, counters) >= least_work && !heeds_other_blocks;
}

/// Whether DRAM would be mostly idle even if every scheduler issued in every cycle.
bool is_light_on_dram(const Launch& launch, const Survey& survey, const L2Traffic& traffic) {
  constexpr double kLightLoad = 0.25;
  const DeviceSpec& device = launch.environment.device;
  std::uint64_t ops = 0;
  for (const Survey::Blocks& each : survey.blocks) ops += each.facts.work.ops * (each.end - each.first);
  exec::Measurement quickest;
  quickest.launch[Counter::ElapsedCycles] = ops / device.sm_count / device.schedulers_per_sm;
  return static_cast<double>((traffic.moved.fetched + traffic.moved.written_back) * kSectorBytes) <=
         kLightLoad * dram_could_move(quickest, device);
}

/// Each wave writes its local memory through to L2, at the same lines as the wave before.
void add_local_memory(const Launch& launch, const Counters& counters, Footprint& footprint) {
  if (counters[Counter::LocalStores] == 0) return;
  const Program& program = launch.executable.program;
  const std::uint64_t blocks = launch.record.config.grid.volume();
  const std::uint64_t wave = std::min(wave_of(launch), blocks);
  const std::uint64_t warps = wave * ceil_div<std::uint64_t>(launch.record.config.block.volume(), kWarpSize);
  std::uint64_t sectors = scaled(counters[Counter::LocalStoreSectors], ratio_of(wave, blocks));
  if (!program.uses_call_stack) {
    sectors =
        std::min(sectors, warps * kSectorsPerLine * ceil_div(program.local_bytes + program.spill_bytes, kWordBytes));
  }
  const Footprint::Run run{.first = timing::kFirstLocalLine / kLinesPerPage,
                           .pages = ceil_div<std::uint64_t>(sectors, kSectorsPerPage),
                           .use = {.written = ~std::uint64_t{0}, .visits = kSectorsPerPage, .blocks = 1}};
  for (Footprint::Step& step : footprint.steps) {
    step.runs.push_back(run);
    step.lines += run.pages * kLinesPerPage;
  }
}

}  // namespace

void SampledPolicy::begin(const Launch& launch) {
  if (!l2_) l2_.emplace(*launch.l2);
  sample_.reset();
  surveyor_.reset();
}

void SampledPolicy::plan(Launch& launch) {
  begin(launch);
  if (must_be_timed(launch.executable)) return;
  launch.coverage = Coverage::None;
  attach(launch, surveyor_.emplace(launch));
  if (is_steered_by_memory(launch.executable)) launch.environment.journal = &launch.journal;
}

exec::Measurement SampledPolicy::run(const Launch& launch, exec::Grid& grid) {
  if (launch.is_timed()) l2_->catch_up();
  return LaunchPolicy::run(launch, grid);
}

void SampledPolicy::caches_flushed() {
  if (l2_) l2_->forget();
}

/// Null, with L2 as it was, if there is no telling what the launch leaves there.
const Footprint* SampledPolicy::pass_through_l2(const Launch& launch, const Survey& survey, Haste haste) {
  constexpr std::uint64_t kMostPacedRuns = 1 << 17;
  constexpr std::uint64_t kSmallPartOfL2 = 16;
  const std::uint64_t wave = wave_of(launch);
  const auto pass = [&](const Footprint& footprint) {
    traffic_ = l2_->pass(footprint, wave);
    return &footprint;
  };
  if (!needs_pacing(survey.footprint, *launch.l2)) return pass(survey.footprint);
  const std::optional<std::uint64_t> inputs = hash_of_inputs(launch, survey.footprint);
  const std::uint64_t key =
      mix(mix(survey.footprint.hash(), inputs.value_or(0)), reinterpret_cast<std::uintptr_t>(&launch.kernel));
  if (!inputs || !paced_.contains(key)) {
    pass(survey.footprint);
    if (traffic_.evicted_lines < launch.l2->capacity() / kSmallPartOfL2) return &survey.footprint;
    if (haste == Haste::Extreme && is_light_on_dram(launch, survey, traffic_)) return &survey.footprint;
    l2_->undo();
    const bool has_local = survey.footprint.steps.front().runs.back().first * kLinesPerPage == timing::kFirstLocalLine;
    std::optional<Footprint> paced = has_local ? std::nullopt : paced_footprint(launch, survey, traffic_);
    if (!paced) return haste == Haste::Extreme ? pass(survey.footprint) : nullptr;
    paced_runs_ += paced->runs();
    if (paced_runs_ > kMostPacedRuns) {
      paced_.clear();
      paced_runs_ = paced->runs();
    }
    paced_[key] = std::move(*paced);
  }
  return pass(paced_[key]);
}

/// For an instrument that follows the first SM, such as the report's.
void SampledPolicy::show_one_sm(const Launch& launch, const Survey& survey) const {
  TimingRelay relay(launch);
  if (sample_) std::ranges::for_each(sample_->spans, [&](const BlockSpan& span) { relay.block_ended(span); });
  if (!relay.follows_sm(0)) return;
  if (const auto choice = choose_blocks(launch, survey, traffic_))
    time_one_sm(launch, traffic_, choice->typical, {.luck = Luck::Good}, {.instruments = {&relay}});
}

void SampledPolicy::finish(Launch& launch, exec::Measurement& measured) {
  if (launch.is_timed()) return;
  Survey survey = surveyor_->finish();
  estimate(launch, survey, measured);
}

bool SampledPolicy::is_due_after(std::uint64_t repeats, const Launch& launch, const exec::Measurement& timed) const {
  return timed.timing == Timing::Estimated && all_work_of(timed.launch) <= patience_ &&
         repeats * kModestWork >= work_of(launch, timed.launch);
}

const Footprint* SampledPolicy::estimate(const Launch& launch, Survey& survey, exec::Measurement& measured,
                                         bool is_due) {
  constexpr std::size_t kMostOfAShape = 64;
  constexpr std::size_t kMostPrecedents = 2048;
  constexpr std::uint64_t kWorkPerPatience = 512;  // Timing then adds about a twentieth to the time of executing.
  constexpr std::uint64_t kTooLongToForecast = 20'000'000;
  const std::uint64_t work = all_work_of(measured.launch);
  patience_ += work / kWorkPerPatience;
  const bool in_a_hurry = work > patience_;
  Haste haste = in_a_hurry ? Haste::Hurry : Haste::None;
  if (in_a_hurry && !launch.has_values && work > kTooLongToForecast) haste = Haste::Extreme;
  const auto time_all = [&] {
    patience_ -= std::min(work, patience_);
    time_whole(launch, measured);
  };
  add_local_memory(launch, measured.launch, survey.footprint);
  const Footprint* passed = survey.is_complete ? pass_through_l2(launch, survey, haste) : nullptr;
  if (passed == nullptr) {
    l2_->catch_up();
    time_all();
    return nullptr;
  }

  if (precedent_count_ == kMostPrecedents) {
    precedents_.clear();
    precedent_count_ = 0;
  }
  std::list<Precedent>& known =
      precedents_[{&launch.kernel, launch.record.config, launch.record.occupancy.carveout_bytes}];
  Likeness likeness(launch, measured, survey, traffic_);
  const auto like = std::ranges::find_if(known, [&](const Precedent& each) {
    return likeness.is_like(each.likeness,
                            in_a_hurry ? negligible_sectors(each.measured, launch.environment.device) : 0);
  });
  if (like != known.end() && (is_due || (!in_a_hurry && is_due_after(++like->repeats, launch, like->measured)))) {
    is_due = true;
    known.erase(like);
    --precedent_count_;
  } else if (like != known.end()) {
    // In a steady loop each launch leaves L2 as it found it, and the first of them may have had the exact order.
    if (traffic_.is_repeat && traffic_.evicted_lines != 0 && like == known.begin()) l2_->undo();
    known.splice(known.begin(), known, like);
    take_timing(measured, like->measured);
    if (!likeness.is_like(like->likeness, 0)) take_traffic(measured, traffic_.moved);
    add_up_again(measured);
    show_one_sm(launch, survey);
    return passed;
  }

  if (!is_due && may_be_sampled(launch, measured.launch, traffic_, in_a_hurry))
    sample_ = SmSample::take(launch, survey, traffic_, verdict_, haste, measured);
  if (sample_) {
    show_one_sm(launch, survey);
  } else {
    l2_->undo();
    time_all();
  }
  known.push_front({.likeness = std::move(likeness), .measured = measured});
  if (known.size() > kMostOfAShape) {
    known.pop_back();
  } else {
    ++precedent_count_;
  }
  return passed;
}

}  // namespace warpglass::simt::estimate
