#include "simt/instruments/advice/what_if.h"

#include <algorithm>
#include <cstring>

#include "simt/estimate/sampled_policy.h"
#include "simt/instruments/advice/advice_rules.h"
#include "simt/instruments/advice/what_if_records.h"
#include "simt/timing/timed_launch.h"

namespace warpglass::simt {
namespace {

using estimate::Variation;

constexpr unsigned kMostStudies = 3;  // Of one kernel. Only a much larger launch gets another.
constexpr std::uint64_t kMuchLarger = 4;
constexpr std::uint64_t kMostCopiedBytes = std::uint64_t{64} << 20;
constexpr std::uint64_t kFewOps = 512;

// Effort is what simulating costs the host, in warp instructions.
constexpr std::uint64_t kSampleEffort = 2'000'000;
constexpr std::uint64_t kMostInstructions = 16'000'000;  // Of a launch that cannot be sampled.
constexpr std::uint64_t kFreeEffort = 20'000'000;        // For all of a run's reruns, and then a share of the run.
constexpr std::uint64_t kRunPerEffort = 100;

Evidence& evidence_of(Run& run) {
  if (!run.evidence) run.evidence = std::make_shared<Evidence>();
  return *run.evidence;
}

std::uint64_t effort_of(const Counters& counters) {
  return counters[Counter::Instructions] + counters[Counter::L1Lookups] / 4 + counters[Counter::L2Lookups];
}

std::uint64_t threads_of(const LaunchConfig& config) { return config.grid.volume() * config.block.volume(); }

/// Whether it is sure to be over before saving the caches would be.
bool is_trifling(const Launch& launch) {
  const std::vector<Op>& ops = launch.executable.program.ops;
  if (ceil_div<std::uint64_t>(threads_of(launch.record.config), kWarpSize) > kFewOps / ops.size()) return false;
  return std::ranges::none_of(ops, [&](const Op& op) { return op.target <= static_cast<Pc>(&op - ops.data()); });
}

std::uint64_t buffer_bytes_of(const Launch& launch) {
  std::set<const Allocation*> buffers;
  std::uint64_t bytes = 0;
  for (std::size_t at = 0; at + sizeof(DeviceAddress) <= launch.parameters.size(); at += sizeof(DeviceAddress)) {
    DeviceAddress address = 0;
    std::memcpy(&address, &launch.parameters[at], sizeof(address));
    const Allocation* buffer = launch.environment.memory.find(address);
    if (buffer != nullptr && buffers.insert(buffer).second) bytes += buffer->bytes;
  }
  return bytes;
}

/// Runs one launch again, without one flaw at a time.
class Study {
 public:
  /// `l2` is as the launch found it. If its time came from a sample of SMs, so do those of the reruns.
  Study(const Launch& launch, const timing::L2Cache& l2, const estimate::SmSample* sample, Run& run,
        const CodeFacts& code)
      : launch_(launch),
        l2_(l2),
        sample_(sample),
        record_(launch.record),
        run_(run),
        code_(code),
        blocks_(record_.config.grid.volume()) {}

  std::optional<Rerun> without(const Symptom& symptom, double cycles) {
    std::optional<Variation> variation = variation_for(symptom.flaw);
    if (!variation) return std::nullopt;
    Rerun rerun{.config = record_.config,
                .instructions = record_.counters[Counter::Instructions],
                .waste = symptom.waste,
                .cycles = cycles};
    const bool is_large = effort_of(record_.counters) > 2 * kSampleEffort;
    // A guess is not worth a long wait.
    if (is_large && symptom.confidence == Confidence::Possible) return std::nullopt;
    const double to_all_blocks =
        static_cast<double>(blocks_) / static_cast<double>(std::min(blocks_, variation->most_blocks));
    if (sample_ != nullptr) {
      const std::optional<double> effect = sample_->effect_of(launch_, *variation);
      if (!effect) return std::nullopt;
      rerun.ideal_cycles = cycles * *effect * to_all_blocks;
      return rerun;
    }
    if (is_large) {
      if (symptom.flaw != Flaw::TailWave)
        rerun.sampled_blocks = sample_size(variation->occupancy.value_or(record_.occupancy));
      if (rerun.sampled_blocks == 0 && rerun.instructions > kMostInstructions) return std::nullopt;
    }
    const std::uint64_t effort = rerun.sampled_blocks != 0 ? 2 * kSampleEffort : rerun.instructions;
    if (run_.evidence->rerun_effort + effort >
        kFreeEffort + run_.totals().counters[Counter::Instructions] / kRunPerEffort) {
      return std::nullopt;
    }
    if (rerun.sampled_blocks == 0) {
      rerun.ideal_cycles = cycles_of(*variation) * to_all_blocks;
    } else {
      variation->most_blocks = rerun.sampled_blocks;
      rerun.ideal_cycles = cycles * cycles_of(*variation) / cycles_of({.most_blocks = rerun.sampled_blocks});
    }
    return rerun;
  }

 private:
  Variation rewritten(Ideal ideal) { return {.instruments = {&rewriter_.emplace(ideal)}}; }

  [[nodiscard]] std::optional<Variation> variation_for(Flaw flaw) {
    switch (flaw) {
      case Flaw::UncoalescedAccess: return rewritten({.coalesced = true});
      case Flaw::BankConflicts: return rewritten({.conflict_free = true});
      case Flaw::Spills: return rewritten({.no_local_memory = true});
      case Flaw::ContendedAtomics: return rewritten({.uncontended_atomics = true});
      case Flaw::AccidentalFloat64:
        repriced_.emplace(priced_as_float32(launch_.executable.program, code_.accidental_float64), run_.device());
        return Variation{.code = &*repriced_};
      case Flaw::LowOccupancy: {
        Occupancy fuller = record_.occupancy;
        const bool grid_is_the_limit = blocks_ <= std::uint64_t{fuller.blocks_per_sm} * run_.device().sm_count;
        if (fuller.blocks_per_sm == fuller.limit_warps ||
            (grid_is_the_limit && fuller.blocks_per_sm == fuller.limit_blocks)) {
          return std::nullopt;
        }
        fuller.blocks_per_sm = fuller.limit_warps;
        return Variation{.occupancy = fuller};
      }
      case Flaw::TailWave:
        if (launch_.executable.waits_on_other_blocks) return std::nullopt;
        return Variation{.most_blocks = blocks_before_tail(record_, run_.device())};
      default: return std::nullopt;
    }
  }

  /// As many whole waves as a sample may cost; 0 if not even one.
  [[nodiscard]] std::uint64_t sample_size(const Occupancy& occupancy) const {
    if (launch_.executable.waits_on_other_blocks) return 0;
    const std::uint64_t wave = std::uint64_t{occupancy.blocks_per_sm} * run_.device().sm_count;
    return kSampleEffort / ceil_div(effort_of(record_.counters), blocks_) / wave * wave;
  }

  double cycles_of(Variation variation) {
    variation.max_instructions = 2 * record_.counters[Counter::Instructions];
    estimate::Rerun again(launch_, variation);
    timing::L2Cache l2 = l2_;
    const Counters counters = timing::TimedLaunch(again.grid, again.code, l2).run().launch;
    run_.evidence->rerun_effort += effort_of(counters);
    return static_cast<double>(counters[Counter::ElapsedCycles]);
  }

  const Launch& launch_;
  const timing::L2Cache& l2_;
  const estimate::SmSample* sample_;
  const LaunchRecord& record_;
  Run& run_;
  const CodeFacts& code_;
  std::uint64_t blocks_;
  std::optional<RecordRewriter> rewriter_;
  std::optional<timing::MachineCode> repriced_;
};

class WhatIf : public Instrument {
 public:
  WhatIf(Run& run, const estimate::SampledPolicy* sampled) : run_(run), sampled_(sampled) {}

  void launch_starting(Launch& launch) override {
    Evidence& evidence = evidence_of(run_);
    const std::string& name = launch.record.kernel;
    kernel_ = nullptr;
    l2_.reset();
    // Whoever runs a model chooses its layers, and not the lines of their kernels.
    const bool is_of_layer = launch.kernel.is_of_framework && !launch.record.label.module.empty();
    if (launch.kernel.is_stand_in || launch.kernel.is_trusted || is_of_layer) return;
    const auto [entry, is_new] = evidence.kernels.try_emplace(name);
    kernel_ = &entry->second;
    if (is_new) kernel_->code = facts_of(launch.executable.program);
    kernel_->is_of_framework = launch.kernel.is_of_framework;
    const bool is_larger = threads_of(launch.record.config) >= kMuchLarger * kernel_->studied_threads ||
                           kernel_->most_instructions >= kMuchLarger * kernel_->studied_instructions;
    if (launch.l2 == nullptr || !is_larger || kernel_->studies >= kMostStudies || is_trifling(launch)) return;
    if (launch.executable.calls_runtime) return;
    l2_ = *launch.l2;
    if (estimate::is_steered_by_memory(launch.executable)) launch.environment.journal = &launch.journal;
  }

  void launch_ended(Launch& launch) override {
    if (kernel_ != nullptr && launch.is_finished) weigh(launch);
    l2_.reset();
  }

  // What such a launch does depends on others, so it cannot be run again.
  std::function<void()> set_launch_aside() override {
    l2_.reset();
    return [this, kernel = kernel_] { kernel_ = kernel; };
  }

 private:
  void weigh(const Launch& launch) {
    const std::uint64_t instructions = launch.record.counters[Counter::Instructions];
    if (instructions > kernel_->most_instructions) {
      kernel_->most_instructions = instructions;
      kernel_->buffer_bytes = buffer_bytes_of(launch);
    }
    if (!l2_) return;
    ++kernel_->studies;
    kernel_->studied_threads = std::max(kernel_->studied_threads, threads_of(launch.record.config));
    if (instructions <= kernel_->studied_instructions) return;
    kernel_->studied_instructions = instructions;
    if (!estimate::is_steered_by_memory(launch.executable) || launch.journal.allocation_bytes() <= kMostCopiedBytes)
      study(launch, *l2_);
  }

  void study(const Launch& launch, const timing::L2Cache& l2) {
    KernelProfile alone{.timed = true, .largest = launch.record};
    alone.totals.add(launch.record, run_.device());
    for (std::size_t line = 0; line < launch.lines.size(); ++line)
      alone.lines[launch.executable.program.lines[line]] += launch.lines[line];
    const Subject subject(alone, *kernel_, run_.device());
    std::vector<Symptom> symptoms = diagnose(subject);
    std::ranges::stable_sort(symptoms, std::greater(), &Symptom::confidence);

    Study reruns(launch, l2, sampled_ != nullptr ? sampled_->sample() : nullptr, run_, kernel_->code);
    try {
      for (const Symptom& symptom : symptoms) {
        if (const auto rerun = reruns.without(symptom, subject.cost.work(subject.totals, 1)))
          kernel_->reruns[symptom.flaw] = *rerun;
      }
    } catch (const Error&) {
      // A kernel with a race may fault or hang at another pace, and then has no ceiling. Ctrl-C stays pending.
      return;
    }
  }

  Run& run_;
  const estimate::SampledPolicy* sampled_;
  KernelEvidence* kernel_ = nullptr;
  std::optional<timing::L2Cache> l2_;  // As it was before a launch that is to be studied.
};

}  // namespace

std::shared_ptr<Instrument> what_if_instrument(Run& run, const estimate::SampledPolicy* sampled) {
  return std::make_shared<WhatIf>(run, sampled);
}

}  // namespace warpglass::simt
