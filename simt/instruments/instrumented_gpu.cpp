#include "simt/instruments/instrumented_gpu.h"

#include <filesystem>
#include <utility>

#include "simt/base/error.h"
#include "simt/estimate/forecast_policy.h"
#include "simt/exec/memory_pool.h"
#include "simt/gpu/uncomputed_memory.h"
#include "simt/instruments/advice/what_if.h"
#include "simt/instruments/check/checker.h"
#include "simt/instruments/debug_session.h"
#include "simt/instruments/debugger.h"
#include "simt/instruments/launch_progress.h"
#include "simt/instruments/profile/limit.h"
#include "simt/instruments/recording/block_recorder.h"
#include "simt/instruments/report/detail_recorder.h"
#include "simt/instruments/step/step_recorder.h"
#include "simt/instruments/trace/trace_recorder.h"

namespace warpglass::simt {
namespace {

/// The debugger runs unoptimised code, whose timing would say nothing, and stops at the findings of that code itself.
DeviceOptions suited_to_debugger(DeviceOptions options) {
  if (!under_debugger()) return options;
  options.mode = Mode::Functional;
  options.replay_instructions = 0;
  return options;
}

}  // namespace

/// Keeps the run: every launch, copy, call and finding.
class InstrumentedGpu::Profiler final : public Instrument {
 public:
  explicit Profiler(Run empty) : run(std::move(empty)) {}

  void launch_starting(Launch& launch) override { launch.number = run.totals().launches; }
  void copied(const CopyRecord& copy) override { run.add(copy); }
  void host_acted(const HostRecord& record) override { run.add(record); }

  void launch_ended(Launch& launch) override {
    launch.number = run.totals().launches;  // Others may have passed it while it was set aside.
    for (Finding& finding : launch.findings) finding = for_user(launch, finding);
    if (launch.error) launch.error = KernelError(launch.error->kind(), for_user(launch, launch.error->finding()));
    if (!launch.is_child) last_findings.clear();
    last_findings.insert(last_findings.end(), launch.findings.begin(), launch.findings.end());
    for (const Finding& finding : launch.findings) run.add(finding);
    if (launch.is_finished) return add_finished(launch);
    run.partial_reason = fmt::format("a launch of {} did not finish", launch.record.kernel);
    if (launch.error && launch.error->kind() != ErrorKind::Interrupted) run.add(launch.error->finding());
  }

  Run run;
  std::vector<Finding> last_findings;

 private:
  void add_finished(const Launch& launch) {
    const LoadedKernel& kernel = launch.kernel;
    const std::span<const SourceLine> lines = launch.executable.program.lines;
    run.add(launch.record, lines.first(kernel.is_trusted ? 0 : lines.size()), launch.lines);
    if (kernel.is_stand_in || kernel.is_trusted)
      run.note_author(kernel.name(), kernel.is_stand_in ? Author::StandIn : Author::PyTorch, kernel.full_name);
  }

  /// A finding in a library's kernel moves to the line that called the library. A line that the user can open, such as
  /// one of a functor that Thrust calls, is left as it is.
  static Finding for_user(const Launch& launch, Finding finding) {
    const LoadedKernel& kernel = launch.kernel;
    const SourceLine& caller = launch.record.caller;
    const bool is_under_pytorch = !launch.environment.memory.pool().empty();
    if (caller.line == 0 || finding.where == caller || !(kernel.is_stand_in || kernel.is_trusted || is_under_pytorch))
      return finding;
    std::error_code missing;
    const bool has_source = kernel.module->sources.contains(finding.where.file) && !kernel.is_stand_in;
    if (!has_source && !std::filesystem::exists(finding.where.file, missing)) {
      finding.where = caller;
      if (is_under_pytorch) finding.other.reset();
    } else if (is_under_pytorch) {
      add_sentence(finding, fmt::format("It was launched at {}:{}.", caller.file, caller.line));
    }
    if (const Label& label = launch.record.label; kernel.is_trusted && !label.op.empty()) {
      add_sentence(finding, fmt::format("The kernel belongs to {}{}.", label.op,
                                        label.module.empty() ? "" : ", in the module " + label.module));
    }
    return finding;
  }

  static void add_sentence(Finding& finding, const std::string& sentence) {
    finding.message += (finding.message.ends_with('.') ? " " : ". ") + sentence;
  }
};

/// Hands each op to the function that a user gave to Device::observe.
class InstrumentedGpu::FunctionObserver final : public Instrument {
 public:
  void launch_starting(Launch& launch) override {
    if (function) attach(launch, *this);
  }

  [[nodiscard]] bool follows_block(std::uint64_t /*block*/) const override { return true; }

  void executing(const WarpOp& op) override {
    const auto addresses = op.addresses();
    const std::string text = op.text();
    function({.block = op.block(),
              .warp = op.warp_index(),
              .lanes = op.lanes,
              .text = text,
              .file = op.where().file,
              .line = op.where().line,
              .addresses = std::span(addresses).first(op.accesses_memory() ? kWarpSize : 0)});
  }

  WarpObserver function;
};

InstrumentedGpu::InstrumentedGpu(const DeviceOptions& options)
    : Gpu(suited_to_debugger(options)),
      profiler_(std::make_shared<Profiler>(Run(spec(), Gpu::options().mode))),
      steps_(std::make_shared<StepRecorder>(spec(), Gpu::options().mode)),
      observer_(std::make_shared<FunctionObserver>()) {
  if (!under_debugger()) add_instrument(launch_progress());
  // In this order, the profiler gets the checker's findings, and the rest find the launch in the run.
  if (options.checks == Checks::All) {
    checker_ = std::make_shared<check::Checker>(memory(), Gpu::options().replay_instructions);
    checker_->screens = !under_debugger();
    add_instrument(checker_);
  }
  add_instrument(profiler_);
  add_instrument(steps_);
  add_instrument(observer_);
  if (under_debugger()) {
    set_policy(debugger_policy(checker_.get()));
    return;
  }
  std::unique_ptr<estimate::SampledPolicy> sampled;
  const estimate::Verdict verdict = [](const LaunchRecord& launch, const DeviceSpec& device) {
    return static_cast<int>(limit_of(launch, device));
  };
  if (options.mode == Mode::Sampled) sampled = std::make_unique<estimate::SampledPolicy>(verdict);
  if (options.mode == Mode::Forecast) sampled = std::make_unique<estimate::ForecastPolicy>(verdict);
  add_instrument(what_if_instrument(profiler_->run, sampled.get()));
  if (sampled) set_policy(std::move(sampled));
}

void InstrumentedGpu::start_recording(const SimulationOptions& wanted) {
  if (under_debugger()) return;
  if (!wanted.json.empty() || !wanted.report.empty()) record_detail(wanted.step);
  if (!wanted.trace.empty() || !wanted.warp_log.empty()) add_instrument(trace_recorder(profiler_->run, wanted));
}

void InstrumentedGpu::record_detail(std::string_view step) {
  add_instrument(detail_recorder(profiler_->run));
  add_instrument(block_recorder(profiler_->run, arrays_, step));
}

void InstrumentedGpu::observe(WarpObserver observer) { observer_->function = std::move(observer); }

Run& InstrumentedGpu::run() {
  profiler_->run.note_memory(memory().peak());
  profiler_->run.step = steps_->profile();
  return profiler_->run;
}

Run InstrumentedGpu::restart_run() {
  Run finished = std::exchange(run(), Run(spec(), options().mode));
  memory().restart_peak();
  steps_->restart();
  return finished;
}

const std::vector<Finding>& InstrumentedGpu::last_findings() const { return profiler_->last_findings; }

std::optional<Finding> InstrumentedGpu::check_copy_to_host(DeviceAddress from, std::size_t bytes) {
  if (uncomputed().any_of({from, from + bytes})) {
    return Finding{.kind = "not-computed",
                   .severity = Severity::Warning,
                   .message =
                       "the host reads values that --mode forecast has not computed, and gets NaN, or a huge "
                       "integer. If the program decides anything by them, the rest is not its real course."};
  }
  return checker_ ? checker_->check_copy_to_host(from, bytes) : std::nullopt;
}

void InstrumentedGpu::assume_written(DeviceAddress allocation) {
  if (checker_) checker_->assume_written(allocation);
}

void InstrumentedGpu::forget_writes(DeviceAddress allocation) {
  const Allocation* tensor = memory().pool().find(allocation);
  if (const Allocation* fresh = tensor != nullptr ? tensor : memory().find(allocation))
    uncomputed().remove({allocation, allocation + std::max(fresh->bytes, fresh->reserved)});
  if (checker_) checker_->forget_writes(allocation);
}

}  // namespace warpglass::simt
