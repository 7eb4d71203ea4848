#include "simt/estimate/forecast_policy.h"

#include <algorithm>
#include <cmath>

#include "simt/base/parallel.h"
#include "simt/gpu/uncomputed_memory.h"

namespace warpglass::simt::estimate {
namespace {

// Work is counted in warp instructions and sectors.
constexpr std::uint64_t kSmallWork = 1 << 18;  // A few milliseconds of the host's time.
constexpr std::uint64_t kMostWorkOnIndices = 1 << 25;
constexpr std::uint64_t kMostIndexBytes = 64 << 20;
constexpr std::uint64_t kFewThreads = 1 << 18;

bool reads_uncomputed(const Launch& launch, const Reach& reach) {
  return std::ranges::any_of(reach.read, [&](AddressRange range) { return launch.uncomputed->any_of(range); });
}

/// Indices and masks are made without floating point. So are fills and copies, which cannot be told from them.
bool may_make_indices(const Launch& launch, const Counters& counts, const Reach& reach) {
  std::uint64_t bytes = 0;
  for (const AddressRange& range : reach.written) bytes += range.end - range.begin;
  return bytes <= kMostIndexBytes && all_work_of(counts) <= kMostWorkOnIndices &&
         counts[Counter::TensorInstructions] == 0 &&
         std::ranges::none_of(launch.executable.program.ops,
                              [](const Op& op) { return std::ranges::any_of(op.form->results, is_float); });
}

/// Then its dry run may have gone astray.
bool is_steered_by_own_stores(const Launch& launch, const Reach& reach) {
  return std::ranges::any_of(reach.spans, [&](const Reach::Span& span) {
    const exec::Step& step = launch.executable.without_stores().steps[span.pc];
    const auto written = std::ranges::upper_bound(reach.written, span.range.begin, {}, &AddressRange::end);
    return step.effect == isa::Effect::Load && step.has_value && written != reach.written.end() &&
           written->begin < span.range.end;
  });
}

std::uint64_t hash_of(const Launch& launch, const Counters& counts, const Reach& reach) {
  const auto& [grid, block, shared_bytes] = launch.record.config;
  std::uint64_t hash = mix(reinterpret_cast<std::uintptr_t>(&launch.kernel), launch.record.occupancy.carveout_bytes);
  for (const std::uint32_t size : {grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes})
    hash = mix(hash, size);
  for (const std::uint64_t count : counts.values) hash = mix(hash, count);
  for (const auto& [pc, range] : reach.spans) hash = mix(mix(hash, pc), range.end - range.begin);
  return hash;
}

bool is_near(const timing::L2Cache::Moved& a, const timing::L2Cache::Moved& b, double negligible) {
  constexpr double kTolerance = 0.03;
  const auto agree = [&](std::uint64_t x, std::uint64_t y) {
    return std::abs(static_cast<double>(x) - static_cast<double>(y)) <=
           std::max(kTolerance * static_cast<double>(x), negligible);
  };
  return agree(a.fetched, b.fetched) && agree(a.written_back, b.written_back);
}

/// What a kernel prints, or leaves in the host's memory, reaches the program with no copy.
void warn_of_output(Launch& launch) {
  const Program& program = launch.executable.program;
  const auto warn = [&](const SourceLine& where, const char* message) {
    launch.findings.push_back({.kind = "not-computed",
                               .severity = Severity::Warning,
                               .kernel = program.name,
                               .where = where,
                               .message = message});
  };
  for (const Op& op : program.ops) {
    if (op.effect == isa::Effect::Service && !launch.kernel.is_of_framework)
      warn(program.lines[op.line], "--mode forecast has not computed this launch's values, so it prints nothing.");
  }
  if (std::ranges::any_of(launch.left_out, [&](AddressRange range) {
        const Allocation* allocation = launch.environment.memory.find(range.begin);
        return allocation != nullptr && allocation->host != nullptr;
      })) {
    warn(launch.record.caller,
         "--mode forecast has not computed what this launch writes to managed or pinned memory. The host finds NaN "
         "there, or a huge integer.");
  }
}

}  // namespace

void ForecastPolicy::identify(const Launch& launch) {
  const std::vector<std::byte> bytes = steering_parameters(launch);
  std::vector<std::uint64_t> words(ceil_div(bytes.size(), sizeof(std::uint64_t)));
  std::ranges::copy(bytes, std::as_writable_bytes(std::span(words)).begin());
  pointers_.clear();
  for (std::size_t index = 0, count = words.size(); index < count; ++index) {
    if (launch.environment.memory.find(words[index]) == nullptr) continue;
    pointers_.push_back(words[index]);
    words[index] %= kLineBytes;
    words.push_back(index);
  }
  shape_ = {&launch.kernel, launch.record.config, launch.record.occupancy.carveout_bytes, std::move(words)};
}

void ForecastPolicy::run_dry(const Launch& launch) {
  const unsigned threads = threads_in_arena();
  Surveyor surveyor(launch);
  ReachRecorder recorder(launch.executable, threads);
  Rerun rerun(launch, {.instruments = {&surveyor, &recorder}, .threads = threads});
  DryRun& dry = dry_.emplace();
  try {
    dry.counts = exec::run_functional(rerun.grid);
    dry.survey = surveyor.finish();
  } catch (const Error&) {
    dry.error = std::current_exception();
  }
  reach_ = recorder.finish(false);
}

void ForecastPolicy::run_as_usual(Launch& launch) {
  launch.has_values = true;
  SampledPolicy::plan(launch);
  running_.erase(&launch);
  attach(launch, running_.try_emplace(&launch, launch.executable, threads_in_arena()).first->second);
}

void ForecastPolicy::plan(Launch& launch) {
  begin(launch);
  if (must_be_timed(launch.executable)) {
    backlog_.catch_up(*l2_);
    return run_as_usual(launch);
  }
  launch.has_values = false;
  dry_.reset();
  identify(launch);
  const auto found = shapes_.find(shape_);
  known_ = found != shapes_.end() ? &found->second : nullptr;
  const bool is_repeat = known_ != nullptr && known_->relocation.aim_at(pointers_, launch.environment.memory);
  if (is_repeat) reach_ = known_->relocation.of(known_->reach);
  if (!is_repeat || !UncomputedSteering::is_by_zeros(launch, reach_)) {
    known_ = nullptr;
    run_dry(launch);
    if (!dry_->error && UncomputedSteering::is_by_zeros(launch, reach_)) remember(launch);
  }

  const Counters& counts = known_ != nullptr ? known_->counts : dry_->counts.launch;
  const LaunchConfig& config = launch.record.config;
  const bool is_wanted = dry_ && dry_->error
                             ? config.grid.volume() * config.block.volume() <= kFewThreads
                             : all_work_of(counts) <= kSmallWork || may_make_indices(launch, counts, reach_);
  const bool is_needed =
      reach_.has_host_memory || (is_steered_by_own_stores(launch, reach_) && !UncomputedSteering::find(launch, reach_));
  const bool is_computed = is_needed || (is_wanted && !reads_uncomputed(launch, reach_));
  // What a small launch finds in L2 hardly changes its time, nor it what the next finds.
  if (is_computed && all_work_of(counts) <= kSmallWork) return run_as_usual(launch);
  context_ = backlog_.enter(launch, reach_);
  launch.coverage = Coverage::None;
  if (!is_computed) return;
  backlog_.catch_up(*l2_);
  run_as_usual(launch);
}

void ForecastPolicy::caches_flushed() {
  SampledPolicy::caches_flushed();
  backlog_ = {};
}

void ForecastPolicy::remember(const Launch& launch) {
  constexpr std::size_t kMostShapes = 4096;
  constexpr std::uint64_t kMostRuns = 1 << 23;  // Of all the footprints. Each takes 72 bytes.
  if (shapes_.size() == kMostShapes || kept_runs_ > kMostRuns) {
    shapes_.clear();
    kept_runs_ = 0;
  }
  Known known{reach_, Relocation(reach_, pointers_, launch.environment.memory), dry_->counts.launch};
  known_ = &shapes_.insert_or_assign(shape_, std::move(known)).first->second;
}

exec::Measurement ForecastPolicy::run(const Launch& launch, exec::Grid& grid) try {
  if (launch.has_values) return SampledPolicy::run(launch, grid);
  if (dry_ && dry_->error) std::rethrow_exception(dry_->error);
  grid.stop_if_interrupted();
  return {};
} catch (const KernelError& error) {
  const Reach reach = launch.has_values ? running_.at(&launch).finish(false) : reach_;
  const std::optional<Pc> load = UncomputedSteering::find(launch, reach);
  if (load && error.kind() != ErrorKind::Interrupted) throw UncomputedSteering::cannot_go_on(launch, *load);
  throw;
}

std::shared_ptr<const Footprint> ForecastPolicy::keep(const Launch& launch, Footprint footprint) {
  auto kept = std::make_shared<const Footprint>(std::move(footprint));
  if (known_ == nullptr) return kept;
  // From here on it is this launch that others are moved from.
  *known_ = {reach_, Relocation(reach_, pointers_, launch.environment.memory), known_->counts, kept};
  kept_runs_ += kept->runs();
  return kept;
}

void ForecastPolicy::time(const Launch& launch, exec::Measurement& measured) {
  constexpr std::size_t kMostTimes = 4096;
  if (times_.size() == kMostTimes) times_.clear();
  Times& times = times_[hash_of(launch, dry_ ? dry_->counts.launch : known_->counts, reach_)];
  const bool has_footprint = dry_ ? dry_->survey.is_complete : known_->footprint != nullptr;
  if (times.timed.empty() || !has_footprint) return time_afresh(launch, times, measured, false);

  const double negligible = negligible_sectors(times.timed.front().measured, launch.environment.device);
  // What L2 held before can change the traffic by no more than its size, in each direction.
  const bool is_indifferent = static_cast<double>(launch.l2->capacity() * kSectorsPerLine) <= negligible;
  const bool is_familiar = is_indifferent || times.moved_in.contains(context_);
  if (!is_familiar) {
    if (dry_) return time_afresh(launch, times, measured, false);
    backlog_.catch_up(*l2_);
    times.moved_in[context_] = l2_->pass(known_->relocation.of(known_->footprint->steps), wave_of(launch)).moved;
  }
  const timing::L2Cache::Moved moved = is_indifferent ? times.timed.front().moved : times.moved_in[context_];
  const auto like =
      std::ranges::find_if(times.timed, [&](const Timed& each) { return is_near(each.moved, moved, negligible); });
  const bool is_due = like != times.timed.end() && is_due_after(++like->repeats, launch, like->measured);
  if (is_due || like == times.timed.end()) {
    if (is_due) times.timed.erase(like);
    if (!is_familiar) l2_->undo();
    return time_afresh(launch, times, measured, is_due);
  }

  measured = like->measured;
  take_traffic(measured, moved);
  add_up_again(measured);
  if (dry_) {
    backlog_.put_off(launch, Relocation(reach_, pointers_, launch.environment.memory),
                     keep(launch, std::move(dry_->survey.footprint)), *l2_);
  } else if (is_familiar) {
    backlog_.put_off(launch, known_->relocation, known_->footprint, *l2_);
  }
}

void ForecastPolicy::time_afresh(const Launch& launch, Times& times, exec::Measurement& measured, bool is_due) {
  constexpr std::size_t kMostOfAKind = 64;
  if (!dry_) run_dry(launch);
  if (dry_->error) std::rethrow_exception(dry_->error);
  measured = std::move(dry_->counts);
  backlog_.catch_up(*l2_);
  const Footprint* passed = estimate(launch, dry_->survey, measured, is_due);
  if (passed == nullptr) return;
  keep(launch, *passed);
  if (times.timed.size() == kMostOfAKind) times = {};
  times.moved_in[context_] = traffic().moved;
  times.timed.push_back({traffic().moved, measured});
}

void ForecastPolicy::finish(Launch& launch, exec::Measurement& measured) {
  UncomputedMemory& uncomputed = *launch.uncomputed;
  if (launch.has_values) {
    SampledPolicy::finish(launch, measured);
    reach_ = running_.extract(&launch).mapped().finish(true);
    launch.has_values = !reads_uncomputed(launch, reach_);
  } else {
    time(launch, measured);
    measured.timing = Timing::Estimated;
  }

  if (launch.has_values) {
    for (const AddressRange& range : reach_.written) {
      uncomputed.remove(range);
      uncomputed.release_zeros(range);
    }
    return;
  }
  const std::optional<Pc> load = UncomputedSteering::find(launch, reach_);
  launch.left_out = load ? steering_.account_for(launch, reach_, *load) : reach_.written;
  for (const AddressRange& range : launch.left_out) uncomputed.add(range);
  warn_of_output(launch);
}

}  // namespace warpglass::simt::estimate
